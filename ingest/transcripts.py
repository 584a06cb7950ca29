"""A transcript that arrives as one episode is kept verbatim, and each of its turns is stored as a message.

Only the turns are searched and extracted. The two are tied by ids and metadata, so exporting and importing
need to know nothing of them.
"""

from collections.abc import Collection

from hitherto.graph.ids import derive_id
from hitherto.graph.records import Episode
from hitherto.graph.stores.base import Between, Reader

TURNS = "_turns"  # in a transcript's metadata: how many it has
TRANSCRIPT = "transcript"  # in a turn's metadata: the id of the whole. False keeps a text whole

_MAX_STEM_LENGTH = 116  # leaves room for the rest of an id


def turn_id(transcript: str, number: int) -> str:
    """These sort in the order of the turns, which is how a tie in time is broken."""
    return f"{_prefix(transcript)}{number:06}"


def with_transcripts(reader: Reader, ids: Collection[str]) -> set[str]:
    """What must be deleted with these: a transcript's turns, and the verbatim copy of a turn's words."""
    found = set(ids)
    for episode in reader.find(Episode, id=ids):
        whole = episode.metadata.get(TRANSCRIPT)
        if TURNS in episode.metadata:
            found.update(id for (id,) in reader.rows(Episode, ["id"], id=_turn_ids(episode.id)))
        elif isinstance(whole, str) and episode.id.startswith(_prefix(whole)):
            found.add(whole)
    return found


def remaining_turns(reader: Reader, transcript: str) -> list[str]:
    """Those that are left after one was deleted, and the verbatim copy with it."""
    turns = reader.find(Episode, id=_turn_ids(transcript))
    return [turn.id for turn in turns if turn.metadata.get(TRANSCRIPT) == transcript]


def _turn_ids(transcript: str) -> Between:
    return Between(_prefix(transcript), f"{_prefix(transcript)}~")


def _prefix(transcript: str) -> str:
    return f"{transcript if len(transcript) <= _MAX_STEM_LENGTH else derive_id(transcript)}:turn:"
