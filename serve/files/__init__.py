"""Files as episodes."""

import json
import sys
from pathlib import Path

from hitherto import InvalidInput
from hitherto.graph.ids import derive_id
from hitherto.inputs import NewEpisode
from hitherto.validation import parse


def read_episodes(file: str) -> list[NewEpisode]:
    try:
        text = (sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()).decode("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InvalidInput(f"{file}: {getattr(error, 'strerror', 'is not UTF-8')}") from None
    episodes = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                episode = parse(NewEpisode, json.loads(line))
            except (ValueError, InvalidInput) as error:
                raise InvalidInput(f"{file}, line {number}: {error}") from None
            episodes.append(episode.model_copy(update={"id": episode.id or derive_id(number, line)}))
    return episodes
