"""Stores episodes, and beside each one that is a transcript, its turns. See `ingest/transcripts.py`."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from hitherto.errors import InvalidInput
from hitherto.files.chats.transcripts import read_transcript
from hitherto.files.episodes import FileEpisode, to_entries
from hitherto.files.reading import InputFile, Options
from hitherto.graph.ids import derive_id
from hitherto.graph.records import Episode
from hitherto.graph.stores.base import Writer
from hitherto.ingest.pipeline.batch import EXTRACT
from hitherto.ingest.pipeline.own_words import own_words
from hitherto.ingest.transcripts import TRANSCRIPT, TURNS, turn_id
from hitherto.schemas.requests import NewEpisode
from hitherto.schemas.responses import Added
from hitherto.services.access import GraphAccess

MAX_TURNS = 20_000


def store_episodes(graph: GraphAccess, given: Sequence[NewEpisode], wait: bool) -> Added:
    now = graph.components.now()
    episodes = [episode.to_record(now) for episode in given]
    turns: dict[str, list[Episode]] = {}
    room = MAX_TURNS
    for episode, sent in zip(episodes, given, strict=True):
        if _may_be_transcript(sent) and (found := _turns(episode, sent.at is not None, now)):
            if (room := room - len(found)) < 0:
                raise InvalidInput(f"content: the transcripts of one request may have {MAX_TURNS:,} turns")
            turns[episode.id] = graph.redacted_episodes(found)
    if not turns:
        return graph.enqueue(episodes, wait)
    episodes, ids = graph.redacted_episodes(episodes), [episode.id for episode in episodes]
    mappings = graph.mappings_for(episodes)

    def work(writer: Writer) -> list[Episode]:
        # Sending one again changes nothing, even if it was stored whole by an earlier release.
        fresh = turns.keys() - writer.by_id(Episode, turns).keys()
        parts = (_with_turns(e, turns[e.id]) if e.id in fresh else [e] for e in episodes)
        return graph.accept(writer, [episode for part in parts for episode in part], mappings)

    new = {episode.id for episode in graph.queue(work)}
    graph.wait_or_schedule([*ids, *new], wait)
    return Added(ids=ids, added=len(new.intersection(ids)))


def _may_be_transcript(episode: NewEpisode) -> bool:
    """A message that is known to be someone's stays theirs, whatever they pasted into it."""
    unowned = episode.kind == "message" and not (episode.role or episode.speaker or episode.thread)
    wanted = all(episode.metadata.get(key) is not False for key in (EXTRACT, TRANSCRIPT))
    return wanted and (episode.kind == "text" or unowned) and "\n" in episode.content.strip()


def _with_turns(whole: Episode, turns: list[Episode]) -> list[Episode]:
    """The whole comes last, so that once it is done its turns are. A thread lists only the turns."""
    return [*turns, replace(whole, thread="", metadata=whole.metadata | {EXTRACT: False, TURNS: len(turns)})]


def _turns(whole: Episode, is_dated: bool, now: datetime) -> list[Episode]:
    try:
        entries = _entries(whole, whole.local_time if is_dated else None, with_dates=True)
    except InvalidInput:  # there is no option by which to say what 03/04/2025 means
        entries = _entries(whole, None, with_dates=False)
    turns = []
    for number, entry in enumerate(entries, 1):
        # A time in the future, as a clock in another zone may give, would hide the turn's facts until then.
        at = min(entry.episode.at, max(now, whole.at)) if entry.episode.at else whole.local_time
        turn = entry.episode.model_copy(update={"at": at})
        turns.append(
            replace(
                turn.to_record(now),
                id=turn_id(whole.id, number),
                thread=whole.thread or f"transcript-{derive_id(whole.id)[:13]}",
                origin=whole.origin,
                metadata=whole.metadata | turn.metadata | {TRANSCRIPT: whole.id},
            )
        )
    return turns


def _entries(whole: Episode, start: datetime | None, with_dates: bool) -> list[FileEpisode]:
    options = Options(zone=whole.local_time.tzinfo or Options.zone, speaker=whole.speaker or None)
    source = InputFile("content", options)
    text = own_words(whole).content.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")
    return to_entries(read_transcript(text, source, start, with_dates) or [], source)
