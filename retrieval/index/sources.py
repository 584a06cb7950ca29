"""The kinds of source that a context block weighs against each other, as the index's column `source`."""

from collections.abc import Iterable
from enum import IntEnum


class SourceKind(IntEnum):
    CONVERSATION = 0  # what somebody said, and facts that were stated outright
    DOCUMENT = 1
    RECORD = 2


def source_kinds(episode_kinds: Iterable[str], speakers: Iterable[str]) -> list[SourceKind]:
    return list(map(_source_kind, episode_kinds, speakers))


def _source_kind(kind: str, speaker: str) -> SourceKind:
    if kind == "json":
        return SourceKind.RECORD
    return SourceKind.DOCUMENT if kind == "text" and not speaker else SourceKind.CONVERSATION
