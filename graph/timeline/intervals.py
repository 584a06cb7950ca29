"""The timeline function: claims in, facts out. It has no model, clock or database."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime

from hitherto.graph.ids import derive_id
from hitherto.graph.records import ANY_OBJECT, Claim, Fact, Precision
from hitherto.graph.timeline.decisions import Decisions, Slot, in_force_at
from hitherto.graph.timeline.document_expiry import Interval, with_expired
from hitherto.graph.timeline.retract_links import RetractLinks, is_retract_link


def timeline(
    claims: Iterable[Claim], decisions: Decisions | None = None, known_at: datetime | None = None
) -> list[Fact]:
    """The facts that the claims add up to, whatever their order. Give `decisions` the same `known_at`."""
    decisions = decisions or Decisions()
    slots: dict[Slot, list[Claim]] = defaultdict(list)
    for claim in claims:
        # A person's confirmation holds even if the next reading of the episode finds no such link.
        withdrawn_at = None if decisions.is_confirmed(claim) else claim.withdrawn_at
        if in_force_at(claim.recorded_at, withdrawn_at, known_at) and (graded := decisions.graded(claim)):
            slots[decisions.slot(claim)].append(graded)
    intervals = (
        interval
        for slot in slots.values()
        for interval in with_expired(slot, decisions, known_at, _intervals)
    )
    facts = [_fact(interval, decisions) for interval in intervals]
    return sorted(facts, key=lambda fact: (fact.valid_from, fact.recorded_at, fact.id))


def _order(claim: Claim) -> tuple[datetime, datetime, str, int, str]:
    return claim.valid_from, claim.said_at, claim.episode, claim.position, claim.id


def _intervals(claims: list[Claim], decisions: Decisions) -> list[Interval]:
    retracted: dict[str, Interval] = {}
    events: dict[tuple[str, datetime], Interval] = {}
    states, event_links = [], []
    retract_links = RetractLinks(claims, decisions)
    for claim in sorted((claim for claim in claims if not is_retract_link(claim)), key=_order):
        if cause := decisions.retraction(claim) or retract_links.voiding(claim):
            if not claim.ends:
                never_true = Interval([], end=claim.valid_from, ended_by=cause)
                retracted.setdefault(cause.id, never_true).claims.append(claim)
        elif claim.cardinality == "event" and not claim.ends:
            events.setdefault(
                (decisions.entity(claim.object_id), claim.valid_from), Interval([])
            ).claims.append(claim)
        elif claim.cardinality == "event" and claim.verdict:
            event_links.append(claim)
        else:
            states.append(claim)
    for link in event_links:
        _supersede(events.values(), link, decisions)
    standing = [*events.values(), *_Sweep(decisions).run(states)]
    for interval in standing:
        interval.doubted_by = (*retract_links.doubting(interval.claims), *interval.doubted_by)
    return [*retracted.values(), *standing]


def _supersede(events: Iterable[Interval], link: Claim, decisions: Decisions) -> None:
    """Only a link that was made for an event ends one, as when a running total was taken for an event."""
    object = decisions.entity(link.object_id)
    before = [
        event
        for event in events
        if decisions.entity(event.claims[0].object_id) == object
        and event.start <= link.valid_from
        and all(claim.said_at <= link.said_at and claim.episode != link.episode for claim in event.claims)
    ]
    if not before or before[-1].end is not None:
        return
    if link.tentative:
        before[-1].doubted_by += (link,)
    else:
        before[-1].end, before[-1].ended_by = link.valid_from, link


@dataclass
class _Sweep:
    """Walks through one slot's claims in order of valid time."""

    decisions: Decisions
    intervals: list[Interval] = field(default_factory=list)
    open: dict[str, Interval] = field(default_factory=dict)  # by object
    holder: str = ""  # the object of the latest single-valued claim
    denials: dict[str, Claim] = field(default_factory=dict)  # by object: the latest claim that it is over
    doubts: list[Claim] = field(default_factory=list)  # the tentative links that would have been denials

    def run(self, claims: list[Claim]) -> list[Interval]:
        # A JSON list clears its slot and fills it again. Objects that it restates must not be ended.
        restated = {(c.episode, c.valid_from, self._object(c)) for c in claims if not c.ends}
        for time, starts, claim in _steps(claims):
            if not starts:
                self._expire(claim, time)
            elif not claim.ends:
                self._assert(claim)
            elif claim.tentative:
                self._doubt(claim, restated)
            else:
                self._end(claim, restated)
        return self.intervals

    def _object(self, claim: Claim) -> str:
        return self.decisions.entity(claim.object_id)

    def _assert(self, claim: Claim) -> None:
        object, single = self._object(claim), self.decisions.cardinality(claim) == "single"
        if claim.valid_to is not None and claim.valid_to <= claim.valid_from:
            self._mark_end(object, claim, single)
            return
        previous = self.open.get(self.holder) if single and self.holder != object else None
        previous = previous if previous and previous.single else None
        against = [previous.confirmed_by if previous else None]
        if object not in self.open:
            against += [self.denials.get(object), self.denials.get(ANY_OBJECT)]
        if later := next((statement for statement in against if _overrules(statement, claim)), None):
            self.intervals.append(Interval([claim], single, end=claim.valid_from, ended_by=later))
            return
        if previous:
            self._close(self.holder, claim.valid_from, claim)
        self._support(object, claim, single)

    def _support(self, object: str, claim: Claim, single: bool) -> None:
        if object not in self.open:
            doubts = (link for link in self.doubts if self._object(link) in (object, ANY_OBJECT))
            self.open[object] = Interval([], doubted_by=tuple(doubts))
            self.intervals.append(self.open[object])
        interval = self.open[object]
        interval.claims.append(claim)
        # Saying it again clears a mark, unless the link would have overruled this claim too.
        interval.doubted_by = tuple(
            link for link in interval.doubted_by if link.current and _overrules(link, claim)
        )
        interval.confirmed_by = _latest_confirmation(interval.confirmed_by, claim)
        if single:
            interval.single, self.holder = True, object

    def _mark_end(self, object: str, claim: Claim, single: bool) -> None:
        """ "Until 2020", with no start, covers no time. It ends its own object, and displaces no other."""
        if object in self.open:
            self.open[object].claims.append(claim)
            self._close(object, claim.valid_from, claim)
        else:
            self.intervals.append(Interval([claim], single, end=claim.valid_from, ended_by=claim))

    def _end(self, claim: Claim, restated: set[tuple[str, datetime, str]]) -> None:
        for object in self._ended_by(claim, restated):
            self._close(object, claim.valid_from, claim)
        named = self._object(claim)
        if denial := _latest_confirmation(self.denials.get(named), claim):
            self.denials[named] = denial

    def _doubt(self, link: Claim, restated: set[tuple[str, datetime, str]]) -> None:
        for object in self._ended_by(link, restated):
            self.open[object].doubted_by += (link,)
        if link.current:
            self.doubts.append(link)

    def _ended_by(self, claim: Claim, restated: set[tuple[str, datetime, str]]) -> list[str]:
        """The open objects that an ending applies to."""
        named = self._object(claim)
        if named == ANY_OBJECT:
            objects = [each for each in self.open if (claim.episode, claim.valid_from, each) not in restated]
        else:
            objects = [named] if named in self.open else []
        return [object for object in objects if not _overrules(self.open[object].confirmed_by, claim)]

    def _expire(self, claim: Claim, time: datetime) -> None:
        """Close the fact at the claim's own `valid_to`, unless another claim extends it."""
        interval = self.open.get(self._object(claim))
        if interval is None or not any(support is claim for support in interval.claims):
            return
        outlasted = any(
            support.valid_to is not None and support.valid_to > time for support in interval.claims
        )
        if not outlasted and not _overrules(interval.confirmed_by, replace(claim, valid_from=time)):
            self._close(self._object(claim), time, claim)

    def _close(self, object: str, time: datetime, by: Claim) -> None:
        interval = self.open.pop(object)
        interval.end, interval.ended_by = time, by


def _steps(claims: list[Claim]) -> list[tuple[datetime, bool, Claim]]:
    """Each claim's start and its own end. Intervals are half-open, so at one instant the ends come first."""
    starts = [(claim.valid_from, True, claim) for claim in claims]
    ends = [(c.valid_to, False, c) for c in claims if not c.ends and c.valid_to and c.valid_to > c.valid_from]
    return sorted(starts + ends, key=lambda step: step[:2])


def _latest_confirmation(statement: Claim | None, claim: Claim) -> Claim | None:
    speaks_of_its_present = claim.current and claim.valid_to is None
    return (
        claim
        if speaks_of_its_present and (statement is None or claim.said_at > statement.said_at)
        else statement
    )


def _overrules(statement: Claim | None, claim: Claim) -> bool:
    """Whether `statement` was made later, and covers the time that `claim` is about.

    "I have been on Pro since 28 April", said on 8 May, overrules "I am on Basic", said on 1 May.
    """
    return statement is not None and max(claim.said_at, claim.valid_from) < statement.said_at


def _fact(interval: Interval, decisions: Decisions) -> Fact:
    lead = interval.claims[0]
    first = min(interval.claims, key=lambda claim: (claim.recorded_at, _order(claim)))
    subject_id, relation = decisions.slot(lead)
    object_id = decisions.entity(lead.object_id)
    named = dict.fromkeys(decisions.entity(id) for claim in interval.claims for id in claim.mentions)
    doubts = sorted((link for link in interval.doubted_by if _is_open_after(interval, link)), key=_order)
    learned_end = interval.ended_by and (interval.expired_at or decisions.learned_at(interval.ended_by))
    end_precision, end_inclusive = _end_precision(interval)
    end_offset = interval.ended_by.utc_offset if isinstance(interval.ended_by, Claim) else lead.utc_offset
    return Fact(
        id=derive_id("fact", first.id),
        subject=lead.subject,
        subject_id=subject_id,
        relation=relation,
        object=lead.object,
        object_id=object_id,
        text=lead.text,
        valid_from=lead.valid_from,
        valid_to=interval.end,
        recorded_at=first.recorded_at,
        superseded_at=max(first.recorded_at, learned_end) if learned_end else None,
        ended_by=interval.ended_by.id if interval.ended_by else "",
        claims=tuple(claim.id for claim in interval.claims),
        episodes=tuple(dict.fromkeys(claim.episode for claim in interval.claims)),
        cardinality="single" if interval.single else decisions.cardinality(lead),
        precision=lead.precision,
        utc_offset=lead.utc_offset,
        attributes={name: value for claim in interval.claims for name, value in claim.attributes.items()},
        planned=all(claim.planned for claim in interval.claims),
        mentions=tuple(id for id in named if id not in (subject_id, object_id)),
        doubted_by=tuple(link.id for link in doubts),
        doubted_from=doubts[0].valid_from if doubts else None,
        end_precision=end_precision,
        end_inclusive=end_inclusive,
        end_offset=None if end_offset == lead.utc_offset else end_offset,
    )


def _end_precision(interval: Interval) -> tuple[Precision | None, bool]:
    """How exactly the end was given, and whether by the last period before it."""
    by, end = interval.ended_by, interval.end
    if end is None:
        return None, False
    if isinstance(by, Claim) and end == (by.valid_from if by.ends else by.valid_to):
        if by.last_period:
            return by.last_period, True
        return by.precision if by.ends else "moment", False
    if isinstance(by, Claim) and end == by.valid_from:
        return by.precision, False
    return interval.claims[0].precision if end == interval.start else "moment", False


def _is_open_after(interval: Interval, link: Claim) -> bool:
    return interval.end is None or max(link.valid_from, interval.start) < interval.end
