"""Finds what took place shortly before each occasion of some trouble. That is never said to be its cause."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from hitherto.graph.dates import find_dates
from hitherto.graph.digests import Sentence
from hitherto.graph.records import Episode
from hitherto.graph.store import Between, Reader
from hitherto.ingest.derived.cues import cue
from hitherto.ingest.derived.occasions import FEWEST, Occasion
from hitherto.ingest.derived.terms import runs, telling, things
from hitherto.ingest.derived.turns import Line, read_turns

BEFORE = timedelta(days=3)
_AFTER = timedelta(days=1)  # people tell what came before some trouble after they have reported it
_NEARBY, _SAMPLE = 40, 200  # episodes
_MOST_OF = 0.75  # of the occasions
_USUAL = 0.3  # what is spoken of on this share of other days comes before everything
_NUMBERS = ("a day", "two days", "three days")

_Run = tuple[str, ...]


@dataclass(frozen=True)
class _Sighting:
    line: Line
    written: str
    gap: timedelta


class Companions:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def of(self, occasions: Sequence[Occasion], own: set[str]) -> list[Sentence]:
        """One sentence, or none. `own` are the words that name the trouble itself."""
        seen = [self._before(occasion) for occasion in occasions]
        counts = Counter(run for sightings in seen for run in sightings if own.isdisjoint(run))
        enough = max(FEWEST, math.ceil(_MOST_OF * len(occasions)))
        for run in sorted(
            (run for run in counts if counts[run] >= enough), key=lambda r: (-counts[r], -len(r), r)
        ):
            sightings = [sightings[run] for sightings in seen if run in sightings]
            if _is_thing(sightings) and not self._is_usual(run, occasions):
                return [_sentence(sightings, occasions)]
        return []

    def _before(self, occasion: Occasion) -> dict[_Run, _Sighting]:
        """By phrase, the latest thing that is told of as having been done in the days before."""
        spans = (
            ("-at", Between(occasion.at - BEFORE, occasion.at)),
            ("at", Between(occasion.at, occasion.at + _AFTER)),
        )
        found: dict[_Run, _Sighting] = {}
        for line in self._lines([id for order, at in spans for (id,) in self._ids(order, _NEARBY, at=at)]):
            if (done := _done_in(line)) and (gap := _gap(line, occasion)) is not None:
                for run, written in done.items():
                    if run not in found or gap < found[run].gap:
                        found[run] = _Sighting(line, written, gap)
        return found

    def _is_usual(self, run: _Run, occasions: Sequence[Occasion]) -> bool:
        days: dict[object, bool] = {}
        for line in self._sample:
            if not any(o.at - BEFORE <= line.turn.at <= o.at + _AFTER for o in occasions):
                day = line.turn.at.date()
                days[day] = days.get(day, False) or (line.terms >= set(run) and run in _done_in(line))
        return sum(days.values()) > max(1, _USUAL * len(days))

    @cached_property
    def _sample(self) -> list[Line]:
        return self._lines([id for (id,) in self._ids("-at", _SAMPLE)])

    def _ids(self, order: str, limit: int, **where: Between) -> list[tuple[str, ...]]:
        return self._reader.rows(Episode, ["id"], order, limit, **where)

    def _lines(self, episodes: list[str]) -> list[Line]:
        turns = (turn for turn in read_turns(self._reader, episodes) if turn.first.role != "assistant")
        return [line for turn in turns for line in turn.lines]


def _done_in(line: Line) -> dict[_Run, str]:
    text = line.text
    if text.endswith("?") or line.says("not done"):
        return {}
    if line.turn.kind == "json":
        return (
            {} if line.trouble else {run: text[first.start() : last.end()] for run, first, last in runs(text)}
        )
    ends = [match.end() for match in cue("done before").finditer(text)]
    starts = [match.start() for match in cue("done after").finditer(text)]
    return {
        run: text[first.start() : last.end()]
        for run, first, last in (runs(text) if ends or starts else ())
        if any(_are_close(text[end : first.start()]) for end in ends if end <= first.start())
        or any(_are_close(text[last.end() : start]) for start in starts if start >= last.end())
    }


def _are_close(between: str) -> bool:
    return len(between.split()) <= 4 and not re.search(r"[,;:.]|\b(?:and|but|so)\b", between)


def _gap(line: Line, occasion: Occasion) -> timedelta | None:
    """How long before the occasion the thing was done, at most; None if it was not in the days before."""
    said: datetime = line.turn.at
    span = next(iter(find_dates(line.text, said)), None)
    if span and span.earliest <= occasion.at:
        gap = timedelta((occasion.at.date() - span.earliest.date()).days)
    elif not span and (said <= occasion.at or line.says("beforehand")):
        gap = max(occasion.at - said, timedelta(0))
    else:
        return None
    return gap if gap <= BEFORE else None


def _is_thing(sightings: list[_Sighting]) -> bool:
    """Whether the phrase is the head of a noun phrase, as "backfill" is and "big" is not."""

    def heads(sighting: _Sighting) -> bool:
        line, last = sighting.line, telling(sighting.written.split()[-1])
        return line.turn.kind == "json" or any(
            telling(t.split()[-1]) == last for t in things(line.text, line.turn.at)
        )

    return 2 * sum(map(heads, sightings)) > len(sightings)


def _sentence(sightings: list[_Sighting], occasions: Sequence[Occasion]) -> Sentence:
    written = [sighting.written for sighting in sightings]
    name = max(written, key=lambda text: (written.count(text), text.islower()))
    days = _NUMBERS[max(math.ceil(max(sighting.gap for sighting in sightings) / timedelta(1)), 1) - 1]
    which = "Each" if len(sightings) == len(occasions) else str(len(sightings))
    text = f"{which} of those listed came within {days} after “{name}”, which need not be the cause."
    return Sentence(text, "", list(dict.fromkeys(sighting.line.turn.episode for sighting in sightings)))
