"""Finds what happened shortly before each occurrence of a problem. It is never stated as the cause."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np

from hitherto.graph.records import Episode
from hitherto.graph.stores.base import Between
from hitherto.graph.summaries import SourcedSentence
from hitherto.ingest.summaries.builders.activities import Activity, activities_in, before_sequel
from hitherto.ingest.summaries.builders.base import BuildContext
from hitherto.ingest.summaries.builders.reports import Report
from hitherto.ingest.summaries.turns import Turn, read_turns
from hitherto.models.protocols import Floats
from hitherto.text.phrases import Ngram, keyword_ngrams, noun_phrase_texts
from hitherto.text.words import content_words, keywords

BEFORE = timedelta(days=3)
AFTER = timedelta(days=1)  # people often mention the earlier event only after reporting the problem
_NEARBY, _SAMPLE = 40, 200  # episodes
_MAX_COMPARED = 12  # activities for each occasion, since each must be embedded
_MAX_WORDINGS = 3
_USUAL = 0.3  # what is done on this share of other days comes before everything, and is ignored
# The cosines that wordings of one activity need: on average, and in every pair.
_ALIKE, _LEAST_ALIKE = 0.42, 0.25
_ALLOWANCE = 0.1  # less is needed where the speaker brings it up along with the trouble
_NUMBERS = ("a day", "two days", "three days")


@dataclass(frozen=True, eq=False)
class _Sighting:
    activity: Activity
    report: Report
    gap: timedelta
    in_answer: bool


@dataclass(frozen=True)
class Precedent:
    """One activity, seen before several reports."""

    names: list[str]
    sightings: list[_Sighting]

    @property
    def reports(self) -> list[Report]:
        return [sighting.report for sighting in self.sightings]

    def sentence(self, occasions: int, of_all: bool) -> SourcedSentence:
        """`of_all` says that the trouble had no more than those occasions."""
        dated = all(sighting.activity.day for sighting in self.sightings)
        longest = max(sighting.gap for sighting in self.sightings)
        days = _NUMBERS[max(math.ceil(longest / timedelta(1)), 1) - 1]
        soon = f"within {days} " if dated else ""  # an undated mention does not say when it happened
        which = "Each" if len(self.sightings) == occasions else str(len(self.sightings))
        them = "them" if of_all else f"the last {occasions}"
        what = " or ".join(f"“{name}”" for name in self.names)
        text = f"{which} of {them} came {soon}after {what}, which need not be the cause."
        episodes = dict.fromkeys(sighting.activity.line.turn.episode for sighting in self.sightings)
        return SourcedSentence(text, "", list(episodes))


class PrecedingEvents:
    def __init__(self, context: BuildContext) -> None:
        self._context = context
        self._vectors: dict[str, Floats] = {}
        self._read: dict[str, Turn | None] = {}  # by episode; the days before two reports often overlap

    def of(self, reports: Sequence[Report], own: set[str], enough: int) -> Precedent | None:
        """What came before enough of the reports, and seldom otherwise. `own` are the problem's own words."""
        seen = [some for report in reports if (some := self._before(report))]
        if len(seen) < enough:
            return None
        for name, sightings in _by_name(seen, own, enough):
            if not self._is_usual(sightings, reports):
                return Precedent([name], sightings)
        sightings = self._by_meaning([some[:_MAX_COMPARED] for some in seen], enough)
        if not sightings or self._is_usual(sightings, reports):
            return None
        wordings = {sighting.activity.gist: sighting.activity.text for sighting in sightings}
        return Precedent(list(wordings.values())[-_MAX_WORDINGS:], sightings)

    def _before(self, report: Report) -> list[_Sighting]:
        """What was done in the days before the report, the nearest told first."""
        spans = (
            ("-at", Between(report.at - BEFORE, report.at)),
            ("at", Between(report.at, report.at + AFTER)),
        )
        turns = self._turns([id for order, at in spans for (id,) in self._ids(order, _NEARBY, at=at)])
        found = [
            _Sighting(activity, report, gap, in_answer)
            for activity, in_answer in _told(turns, report)
            if (gap := _gap(activity, report, in_answer)) is not None
            and not _is_the_trouble(activity, report)
        ]
        return sorted(found, key=lambda sighting: abs(sighting.activity.line.turn.at - report.at))

    def _by_meaning(self, seen: list[list[_Sighting]], enough: int) -> list[_Sighting]:
        """Of the activities before each occasion, one each: those that are most alike, if alike enough."""
        vectors = [self._embed([sighting.activity for sighting in some]) for some in seen]
        best: tuple[tuple[int, float], list[_Sighting]] = ((0, 0.0), [])
        for seed in np.concatenate(vectors):
            places = [int((rows @ seed).argmax()) for rows in vectors]
            chosen = [some[place] for some, place in zip(seen, places, strict=True)]
            while len(chosen) >= enough:
                cosines = (rows := self._embed([sighting.activity for sighting in chosen])) @ rows.T
                mean = float(cosines[np.triu_indices(len(chosen), 1)].mean())
                allowance = _ALLOWANCE * (2 * sum(sighting.in_answer for sighting in chosen) > len(chosen))
                if mean >= _ALIKE - allowance and cosines.min() >= _LEAST_ALIKE - allowance:
                    best = max(best, ((len(chosen), mean), chosen), key=lambda pair: pair[0])
                    break
                del chosen[int(cosines.sum(axis=1).argmin())]
        return best[1]

    def _is_usual(self, sightings: list[_Sighting], reports: Sequence[Report]) -> bool:
        ours = [sighting.activity for sighting in sightings]
        words = {word for activity in ours for word in content_words(activity.gist)}
        days: dict[date, list[Activity]] = defaultdict(list)
        for turn in self._sample:
            if not any(report.at - BEFORE <= turn.at <= report.at + AFTER for report in reports):
                lines = [line for line in turn.lines if content_words(line.text) & words]
                days[turn.at.date()] += [activity for line in lines for activity in activities_in(line)]
        most = max(1, _USUAL * len(days))
        likely = [activities[:_MAX_COMPARED] for activities in days.values() if activities]
        if len(likely) <= most:
            return False
        return sum((self._embed(some) @ self._embed(ours).T).max() >= _ALIKE for some in likely) > most

    def _embed(self, activities: list[Activity]) -> Floats:
        if new := sorted({activity.gist for activity in activities} - self._vectors.keys()):
            self._vectors.update(zip(new, self._context.embedder.embed(new), strict=True))
        return np.array([self._vectors[activity.gist] for activity in activities])

    @cached_property
    def _sample(self) -> list[Turn]:
        turns = self._turns([id for (id,) in self._ids("-at", _SAMPLE)])
        return [turn for turn in turns if turn.first.role != "assistant"]

    def _ids(self, order: str, limit: int, **where: Between) -> list[tuple[str, ...]]:
        return self._context.reader.rows(Episode, ["id"], order, limit, **where)

    def _turns(self, episodes: list[str]) -> list[Turn]:
        unread = [id for id in episodes if id not in self._read]
        self._read |= dict.fromkeys(unread)
        self._read |= {turn.first.episode: turn for turn in read_turns(self._context.reader, unread)}
        turns = filter(None, map(self._read.get, set(episodes)))
        return sorted(turns, key=lambda turn: (turn.at, turn.first.sequence))


def _told(turns: list[Turn], report: Report) -> Iterator[tuple[Activity, bool]]:
    """Each activity, and whether it was told with the report or in answer to it, before any advice."""
    reported = advised = False
    for turn in turns:
        own = turn.first.episode in report.sentence.episodes
        reported |= own
        follows = reported and bool(report.thread) and turn.first.thread == report.thread
        if turn.first.role == "assistant":
            advised = advised or (follows and any(line.advises for line in turn.lines))
        else:
            in_answer = own or (follows and not advised)
            yield from ((activity, in_answer) for line in turn.lines for activity in activities_in(line))


def _gap(activity: Activity, report: Report, in_answer: bool) -> timedelta | None:
    """How long before the report the thing was done, at most; None if it was not in the days before."""
    line, day = activity.line, activity.day
    gap = timedelta((report.at.date() - day.date()).days) if day else report.at - line.turn.at
    if gap > BEFORE or (day and day > report.at):
        return None
    if line.turn.at < report.at or gap > timedelta(0) or (day and line.turn.kind == "json"):
        return gap
    # What is told of later, with no earlier date, is most often an attempt at a cure.
    earlier = activity.came_first or day or line.says("beforehand")
    return (
        timedelta(0) if in_answer and earlier and (activity.came_first or not line.says("remedy")) else None
    )


def _is_the_trouble(activity: Activity, report: Report) -> bool:
    """Whether it is the clause that tells of the trouble, which would be alike every time."""
    line = activity.line
    if activity.came_first or line.text != report.text:
        return False
    return not line.trouble and activity.text in before_sequel(line.text).partition(",")[0]


def _by_name(
    seen: list[list[_Sighting]], own: set[str], enough: int
) -> Iterator[tuple[str, list[_Sighting]]]:
    """Activities that go by one name on enough of the occasions, the commonest first."""
    by_run: list[dict[Ngram, _Sighting]] = [
        {
            run: sighting
            for sighting in sorted(some, key=lambda sighting: sighting.gap, reverse=True)
            for run, _, _ in keyword_ngrams(sighting.activity.text)
            if own.isdisjoint(run) and set(run) <= keywords(sighting.activity.gist)
        }
        for some in seen
    ]
    counts = Counter(run for runs in by_run for run in runs)
    for run in sorted((r for r in counts if counts[r] >= enough), key=lambda r: (-counts[r], -len(r), r)):
        sightings = [runs[run] for runs in by_run if run in runs]
        if name := _name(run, [sighting.activity for sighting in sightings]):
            yield name, sightings


def _name(run: Ngram, activities: list[Activity]) -> str:
    """The noun phrase that most of them use for it; "" if the words name no activity, as "big" does not."""
    names = []
    for activity in (activity for activity in activities if activity.is_named):
        line, text = activity.line, activity.text
        written = next(text[a.start() : b.end()] for found, a, b in keyword_ngrams(text) if found == run)
        found = [written] if line.turn.kind == "json" else noun_phrase_texts(line.text, line.turn.at)
        for thing in (thing for thing in found if keywords(thing) >= set(run)):
            # From the shared words on: "warehouse backfill" is a backfill, and "firmware update" is itself.
            rest = thing[max(thing.lower().find(written.lower()), 0) :]
            names += [rest] if keywords(rest) == set(run) else []
    enough = 2 * len(names) > len(activities)
    return max(names, key=lambda name: (names.count(name), name.islower())) if enough else ""
