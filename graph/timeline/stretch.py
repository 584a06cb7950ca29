"""Recomputes only the stretch of a slot's history that some changed claims can affect.

The timeline function walks through a slot in order. At a cut that no fact has claims on both sides of, all
that it carries is the open facts, which are stored, and a few endings that were said later. So the walk can
start at such a cut before the change, and stop at one after it where the open facts are the stored ones.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from hitherto.graph.records import Claim, Fact
from hitherto.graph.timeline.document_expiry import Interval
from hitherto.graph.timeline.intervals import computed, in_force, resumed, walk
from hitherto.graph.timeline.retract_links import RetractLinks, is_event_link, is_retract_link
from hitherto.graph.timeline.slots import Cut, SlotReader
from hitherto.graph.timeline.support import Computed

# How many claims past the change the first attempt reads, and how much further each next one goes.
_FIRST_STEP, _GROWTH = 2, 4
# What a fact's claims before a cut do not settle.
_LATER_FIELDS = (
    "valid_to", "superseded_at", "ended_by", "end_precision", "end_inclusive", "end_offset",
    "doubted_by", "doubted_from",
)  # fmt: skip


@dataclass(frozen=True)
class Revision:
    """The `fresh` facts take the place of the `stale` ones."""

    stale: list[Fact]
    fresh: list[Computed]


def recompute(slot: SlotReader, changed: Sequence[Claim]) -> Revision | None:
    """None if the slot must be read whole: an edited document or an ended event has no bounded effect."""
    if any(c.source_superseded_at or is_event_link(c) for c in changed) or slot.has_expired_claims():
        return None
    # Facts are compared by their claims' ids, which stay the same when an episode is read again.
    if len({(c.id, c.valid_from, c.valid_to, c.current) for c in changed}) > len({c.id for c in changed}):
        return None
    # A retract link takes back what was said before it, so also claims that come first in the order.
    start = min(Cut(c.valid_from) if is_retract_link(c) else Cut.before(c) for c in changed)
    reach = max(max(c.valid_from, c.said_at) if c.ends and c.current else c.valid_from for c in changed)
    step = _FIRST_STEP
    end = None if any(map(is_retract_link, changed)) else slot.start_after(reach, step)
    while True:
        stretch = _Stretch(slot, changed, start, end)
        if stretch.has_events and slot.has_event_links():
            return None
        if slot.objects is not None and stretch.has_single:
            slot = slot.whole()
        elif (earlier := stretch.clean_start()) < start:
            start = earlier
        elif end and stretch.has_retractions:
            end = None
        elif end and reach < (sooner := stretch.clean_end(end)) < end:
            end = sooner
        elif revision := stretch.revise():
            return revision
        else:
            step *= _GROWTH
            end = slot.start_after(reach, step)


class _Stretch:
    """The claims and the stored facts from `start` until just before `end`."""

    def __init__(self, slot: SlotReader, changed: Sequence[Claim], start: Cut, end: datetime | None) -> None:
        self._slot, self._decisions, self._start, self._end = slot, slot.decisions, start, end
        self._claims = in_force(slot.claims(start, end), slot.decisions)
        # A changed claim may be gone by now, while the stored facts still have it.
        self._involved = [*self._claims, *changed]
        said_since = min(start.time, *(claim.said_at for claim in self._involved))
        self._endings = in_force(slot.endings(start, said_since), slot.decisions)
        self.has_events = any(claim.cardinality == "event" for claim in self._involved)
        self._stored = slot.facts([(start.time, end)], self.has_events)
        self._known = self._claims_at_cuts()
        self._links = RetractLinks([*self._endings, *self._claims], slot.decisions)

    @property
    def has_single(self) -> bool:
        """Only a single value lets one object affect another."""
        cardinalities = [
            *map(self._decisions.cardinality, self._involved),
            *(f.cardinality for f in self._stored),
        ]
        return "single" in cardinalities

    @property
    def has_retractions(self) -> bool:
        return next(self._retracted_from(), None) is not None

    def clean_start(self) -> Cut:
        """`start`, or an earlier cut if that one would part a fact from some of its claims."""
        cuts = [self._start, *self._retracted_from()]
        for fact in self._begun_before(self._start):
            if not self._is_before(fact.claims[-1], self._start):
                cuts.append(Cut(fact.valid_from))
            elif fact.valid_to == self._start.time and not self._is_before(fact.ended_by, self._start):
                # A fact keeps no mark from the moment at which it ends, so those must be read again.
                cuts.append(Cut(self._start.time))
        return min(cuts)

    def clean_end(self, end: datetime) -> datetime:
        parted = (f for f in self._begun_before(Cut(end)) if not self._is_before(f.claims[-1], Cut(end)))
        return min((fact.valid_from for fact in parted), default=end)

    def revise(self) -> Revision | None:
        """None if the change still has an effect at `end`."""
        start, end = self._start, self._end
        if end and self.clean_end(end) < end:
            return None
        carried = self._open_at(start)
        intervals = walk(
            [*self._claims, *self._endings_and_marks(carried)],
            self._decisions,
            [self._resume(fact) for fact in carried],
            start,
            end,
        )
        begun = {fact.id for fact in self._begun_before(start)}
        inside = [f for f in self._stored if f.id not in begun and (end is None or f.valid_from < end)]
        fresh = [computed(interval, self._decisions) for interval in intervals]
        settled = self._settled(fresh, end) if end else fresh
        return None if settled is None else Revision([*carried, *inside], settled)

    def _settled(self, fresh: list[Computed], end: datetime) -> list[Computed] | None:
        """Give the facts that are open at `end` their stored ends, if they are exactly the stored ones."""
        stored = {fact.id: fact for fact in self._open_at(Cut(end)) if fact.cardinality != "event"}
        still_open = [
            each.fact for each in fresh if not each.fact.valid_to and each.fact.cardinality != "event"
        ]
        if {fact.id for fact in still_open} != stored.keys():
            return None
        for fact in still_open:
            old = stored[fact.id]
            marks = tuple(id for id in old.doubted_by if self._is_before(id, Cut(end)))
            if (
                fact.doubted_by != marks
                or replace(fact, **{n: getattr(old, n) for n in _LATER_FIELDS}) != old
            ):
                return None
        return [replace(each, fact=stored.get(each.fact.id, each.fact)) for each in fresh]

    def _resume(self, fact: Fact) -> Interval:
        marks = [self._known[id] for id in fact.doubted_by if self._is_before(id, self._start)]
        claims = [self._known[id] for id in fact.claims]
        return resumed(fact, claims, [link for link in marks if not is_retract_link(link)])

    def _endings_and_marks(self, carried: list[Fact]) -> list[Claim]:
        marks = [self._known[id] for f in carried for id in f.doubted_by if self._is_before(id, self._start)]
        return list({c.id: c for c in (*filter(is_retract_link, marks), *self._endings)}.values())

    def _open_at(self, cut: Cut) -> list[Fact]:
        """An event counts as open for as long as another claim can join it."""

        def is_open(fact: Fact) -> bool:
            if fact.valid_to is None:
                return fact.cardinality != "event" or fact.valid_from == cut.time
            return fact.valid_to > cut.time or (
                fact.valid_to == cut.time and not self._is_before(fact.ended_by, cut)
            )

        return list(filter(is_open, self._begun_before(cut)))

    def _begun_before(self, cut: Cut) -> list[Fact]:
        """Of the facts that touch the cut."""
        return [f for f in self._stored if _touches(f, cut.time) and self._is_before(f.claims[0], cut)]

    def _is_before(self, id: str, cut: Cut) -> bool:
        return id in self._known and Cut.before(self._known[id]) < cut

    def _claims_at_cuts(self) -> dict[str, Claim]:
        """By id, at least the claims that are named by the facts that touch either cut."""
        times = [self._start.time, *filter(None, [self._end])]
        at_cuts = [fact for fact in self._stored if any(_touches(fact, time) for time in times)]
        known = {claim.id: claim for claim in self._involved}
        named = {id for fact in at_cuts for id in (*fact.claims, *fact.doubted_by, fact.ended_by) if id}
        return self._slot.reader.by_id(Claim, named - known.keys()) | known

    def _retracted_from(self) -> Iterator[Cut]:
        """All that one link or decision takes back is one fact, however far apart its claims are."""
        asserting = [claim for claim in self._involved if not claim.ends]
        for claim in asserting:
            yield from (Cut(link.valid_from) for link in self._links.against(claim) if not link.tentative)
        rulings = {d.id: d for claim in asserting for d in self._decisions.retractions(claim)}
        if episodes := {episode for decision in rulings.values() for episode in decision.episodes}:
            found = [*self._slot.reader.find(Claim, episode=episodes), *self._involved]
            own = (c for c in found if c.episode in episodes and self._decisions.slot(c) == self._slot.slot)
            yield Cut(min(claim.valid_from for claim in own))


def _touches(fact: Fact, time: datetime) -> bool:
    if fact.cardinality == "event":
        return fact.valid_from == time
    return fact.valid_from <= time and (fact.valid_to is None or time <= fact.valid_to)
