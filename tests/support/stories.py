"""The stories in examples/, and a short way to write more."""

import json
import re
from datetime import datetime, timedelta
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def story(name="support_story"):
    return list(map(json.loads, (EXAMPLES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()))


def talk(thread, start, *turns, speaker="Mia"):
    """Turns a minute apart, with ids such as "t-1". One that begins "> " is the assistant's."""
    return [
        {"id": f"{thread}-{n}", "thread": thread, "at": datetime.fromisoformat(start) + timedelta(minutes=n)}
        | (
            {"role": "assistant", "content": turn[2:]}
            if turn[:2] == "> "
            else {"speaker": speaker, "content": turn}
        )
        for n, turn in enumerate(turns, 1)
    ]


def section(text, name):
    found = re.search(rf"^<{name}>\n(.*?)\n</{name}>$", text, re.DOTALL | re.MULTILINE)
    return found[1] if found else ""
