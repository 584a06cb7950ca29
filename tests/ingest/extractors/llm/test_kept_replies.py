"""Stories told again with the replies that a capable model gave to them."""

from pathlib import Path

import pytest

from hitherto.serve.evaluation import Story, run_story
from support.kept_replies import read_kept, replayer

KEPT = read_kept(Path(__file__).with_name("kept_replies.jsonl"))


@pytest.mark.parametrize("kept", KEPT, ids=[kept["story"]["id"] for kept in KEPT])
def test_the_story_passes(graph, llm, kept):
    llm.script = replayer(kept)
    assert run_story(graph, Story.model_validate(kept["story"])) == []
