"""Has the judge read a batch's passages on all cores, before the episodes are read one by one."""

from collections.abc import Sequence

from hitherto.graph.records import Episode
from hitherto.ingest.extractors.rules.read_prose import judged_passages
from hitherto.models.base import default_threads
from hitherto.models.judge.inputs import Kind, Utterance, Verdict
from hitherto.models.onnx.encoder import spread
from hitherto.models.protocols import Judge
from hitherto.text.english.sentences import sentences


class ReadAhead:
    """A judge that has some answers ready. It lasts for one batch, so it keeps no deleted text."""

    def __init__(self, judge: Judge, episodes: Sequence[Episode]) -> None:
        self._judge = judge
        prose = [e for e in episodes if e.kind == "text" or (e.kind == "message" and e.role == "user")]
        asked = list({tuple(texts) for e in prose for texts in judged_passages(sentences(e.content))})
        self._kinds = dict(zip(asked, spread(judge.kinds, asked, default_threads()), strict=True))

    def kinds(self, sentences: Sequence[str]) -> list[dict[Kind, float]]:
        return self._kinds.get(tuple(sentences)) or self._judge.kinds(sentences)

    def verdicts(self, pairs: Sequence[tuple[Utterance, Utterance]]) -> list[dict[Verdict, float]]:
        return self._judge.verdicts(pairs)

    def fidelity(self, sentence: str, source: Utterance) -> float:
        return self._judge.fidelity(sentence, source)
