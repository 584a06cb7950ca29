"""The timeline function: claims in, facts out. It has no model, clock or database."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from operator import attrgetter
from typing import Any

from hitherto.graph.ids import derive_id
from hitherto.graph.records import ANY_OBJECT, Claim, Fact, Precision
from hitherto.graph.timeline.decisions import Decisions, Slot, in_force_at
from hitherto.graph.timeline.document_expiry import Interval, with_expired
from hitherto.graph.timeline.retract_links import RetractLinks, is_event_link, is_retract_link
from hitherto.graph.timeline.support import Computed, first_and_latest

_Restated = set[tuple[str, datetime, datetime, str]]
_order = attrgetter("order")


def timeline(
    claims: Iterable[Claim], decisions: Decisions | None = None, known_at: datetime | None = None
) -> list[Fact]:
    """The facts that the claims add up to, whatever their order. Give `decisions` the same `known_at`."""
    return in_order(each.fact for each in compute(claims, decisions or Decisions(), known_at))


def compute(
    claims: Iterable[Claim], decisions: Decisions, known_at: datetime | None = None
) -> list[Computed]:
    """As `timeline`, in no order, and with all the claims of each fact."""
    slots: dict[Slot, list[Claim]] = defaultdict(list)
    for claim in in_force(claims, decisions, known_at):
        slots[decisions.slot(claim)].append(claim)
    intervals = (each for slot in slots.values() for each in with_expired(slot, decisions, known_at, walk))
    return [computed(interval, decisions) for interval in intervals]


def in_order(facts: Iterable[Fact]) -> list[Fact]:
    return sorted(facts, key=lambda fact: (fact.valid_from, fact.recorded_at, fact.id))


def in_force(claims: Iterable[Claim], decisions: Decisions, known_at: datetime | None = None) -> list[Claim]:
    found = []
    for claim in claims:
        # A person's confirmation holds even if the next reading of the episode finds no such link.
        withdrawn_at = None if decisions.is_confirmed(claim) else claim.withdrawn_at
        if in_force_at(claim.recorded_at, withdrawn_at, known_at) and (graded := decisions.graded(claim)):
            found.append(graded)
    return found


def resumed(fact: Fact, claims: list[Claim], marks: list[Claim]) -> Interval:
    """A stored fact as the interval that it was after the last of its claims."""
    if fact.cardinality == "event":  # nothing confirms it or makes it last
        return Interval(claims, doubted_by=tuple(marks), resumes=fact)
    interval = Interval([], fact.cardinality == "single", doubted_by=tuple(marks), resumes=fact)
    for claim in claims:
        _add(interval, claim)
    return interval


def walk(
    claims: list[Claim],
    decisions: Decisions,
    carried: Sequence[Interval] = (),
    start: tuple[datetime, datetime] | None = None,
    end: datetime | None = None,
) -> list[Interval]:
    """One slot's intervals.

    For only a stretch of it, `start` is a valid time and a time of saying, and `carried` are the intervals
    open there. Any claims from before it are endings, and count only for what they overrule or take back.
    """
    retracted: dict[str, Interval] = {}
    sweep, event_links, states = _Sweep(decisions), [], []
    events = {_occasion(each.claims[0], decisions): each for each in carried if _is_event(each.claims[0])}
    for interval in (each for each in carried if not _is_event(each.claims[0])):
        sweep.carry(interval)
    retract_links = RetractLinks(claims, decisions)
    for claim in sorted((claim for claim in claims if not is_retract_link(claim)), key=_order):
        if cause := decisions.retraction(claim) or retract_links.voiding(claim):
            if not claim.ends:
                never_true = Interval([], end=claim.valid_from, ended_by=cause)
                retracted.setdefault(cause.id, never_true).claims.append(claim)
        elif _is_event(claim):
            events.setdefault(_occasion(claim, decisions), Interval([])).claims.append(claim)
        elif is_event_link(claim):
            event_links.append(claim)
        elif start and (claim.valid_from, claim.said_at) < start:
            sweep.remember(claim)
        else:
            states.append(claim)
    for link in event_links:
        _supersede(events.values(), link, decisions)
    standing = [*events.values(), *sweep.run(states, start[0] if start else None, end)]
    for interval in standing:
        interval.doubted_by = (*_doubting(interval, retract_links), *interval.doubted_by)
    return [*retracted.values(), *standing]


def _doubting(interval: Interval, retract_links: RetractLinks) -> list[Claim]:
    """A link must doubt every claim, so also those that a resumed fact does not list."""
    links, before = retract_links.doubting(interval.claims), interval.resumes
    return [link for link in links if before is None or link.id in before.doubted_by]


def _is_event(claim: Claim) -> bool:
    return claim.cardinality == "event" and not claim.ends


def _occasion(event: Claim, decisions: Decisions) -> tuple[str, datetime]:
    return decisions.entity(event.object_id), event.valid_from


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

    def carry(self, interval: Interval) -> None:
        object = self._object(interval.claims[0])
        self.open[object] = interval
        self.intervals.append(interval)
        if interval.single:
            self.holder = object

    def remember(self, ending: Claim) -> None:
        """Keep what an ending says of the claims that come after it."""
        named = self._object(ending)
        if ending.tentative:
            self.doubts += [ending] * ending.current
        elif denial := _latest_confirmation(self.denials.get(named), ending):
            self.denials[named] = denial

    def run(self, claims: list[Claim], start: datetime | None, end: datetime | None) -> list[Interval]:
        # A JSON list clears its slot and fills it again. Objects that it restates must not be ended.
        restated = {(*_statement(c), self._object(c)) for c in claims if not c.ends}
        carried = [each.lasting[0] for each in self.open.values() if each.lasting]
        for time, starts, claim in _steps(claims, carried):
            if (start and not starts and time <= start) or (end and time > end):
                continue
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
        _add(interval, claim)
        # Saying it again clears a mark, unless the link would have overruled this claim too.
        interval.doubted_by = tuple(
            link for link in interval.doubted_by if link.current and _overrules(link, claim)
        )
        if single:
            interval.single, self.holder = True, object

    def _mark_end(self, object: str, claim: Claim, single: bool) -> None:
        """ "Until 2020", with no start, covers no time. It ends its own object, and displaces no other."""
        if object in self.open:
            self.open[object].claims.append(claim)
            self._close(object, claim.valid_from, claim)
        else:
            self.intervals.append(Interval([claim], single, end=claim.valid_from, ended_by=claim))

    def _end(self, claim: Claim, restated: _Restated) -> None:
        for object in self._ended_by(claim, restated):
            self._close(object, claim.valid_from, claim)
        self.remember(claim)

    def _doubt(self, link: Claim, restated: _Restated) -> None:
        for object in self._ended_by(link, restated):
            self.open[object].doubted_by += (link,)
        self.remember(link)

    def _ended_by(self, claim: Claim, restated: _Restated) -> list[str]:
        """The open objects that an ending applies to."""
        named = self._object(claim)
        if named == ANY_OBJECT:
            objects = [each for each in self.open if (*_statement(claim), each) not in restated]
        else:
            objects = [named] if named in self.open else []
        return [object for object in objects if not _overrules(self.open[object].confirmed_by, claim)]

    def _expire(self, claim: Claim, time: datetime) -> None:
        """Close the fact at the claim's own `valid_to`, unless another claim extends it."""
        interval = self.open.get(self._object(claim))
        if interval is None or interval.lasting is None:
            return
        first, latest = interval.lasting
        if first.valid_to == time and not _overrules(interval.confirmed_by, replace(latest, valid_from=time)):
            self._close(self._object(claim), time, first)

    def _close(self, object: str, time: datetime, by: Claim) -> None:
        interval = self.open.pop(object)
        interval.end, interval.ended_by = time, by


def _add(interval: Interval, claim: Claim) -> None:
    interval.claims.append(claim)
    interval.confirmed_by = _latest_confirmation(interval.confirmed_by, claim)
    if claim.valid_to is None:
        return
    first, latest = interval.lasting or (claim, claim)
    if first.valid_to is None or claim.valid_to > first.valid_to:
        first = latest = claim
    elif claim.valid_to == first.valid_to and claim.said_at > latest.said_at:
        latest = claim
    interval.lasting = first, latest


def _statement(claim: Claim) -> tuple[str, datetime, datetime]:
    return claim.episode, claim.valid_from, claim.said_at


def _steps(claims: list[Claim], carried: list[Claim]) -> list[tuple[datetime, bool, Claim]]:
    """Each claim's start and its own end. Intervals are half-open, so at one instant the ends come first."""
    starts = [(claim.valid_from, True, claim) for claim in claims]
    asserting = (*carried, *claims)
    ends = [
        (c.valid_to, False, c) for c in asserting if not c.ends and c.valid_to and c.valid_to > c.valid_from
    ]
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


def computed(interval: Interval, decisions: Decisions) -> Computed:
    fact = _fact(interval, decisions)
    if before := interval.resumes:
        later = interval.claims[len(before.claims) :]
        # What the stored fact says of all its claims comes first, and the later ones add to that.
        named = (decisions.entity(id) for claim in later for id in claim.mentions)
        fact = replace(
            fact,
            attributes=before.attributes | _attributes(later),
            planned=before.planned and fact.planned,
            mentions=tuple(id for id in dict.fromkeys((*before.mentions, *named)) if id not in _ends(fact)),
            unlisted=before.unlisted + fact.unlisted,
        )
    return Computed(fact, interval.claims, interval.resumes)


def _fact(interval: Interval, decisions: Decisions) -> Fact:
    lead = interval.claims[0]
    first = min(interval.claims, key=lambda claim: (claim.recorded_at, _order(claim)))
    listed = _listed(interval, first)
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
        claims=tuple(claim.id for claim in listed),
        episodes=tuple(dict.fromkeys(claim.episode for claim in listed)),
        unlisted=len(interval.claims) - len(listed),
        cardinality="single" if interval.single else decisions.cardinality(lead),
        precision=lead.precision,
        utc_offset=lead.utc_offset,
        attributes=_attributes(interval.claims),
        planned=all(claim.planned for claim in interval.claims),
        mentions=tuple(id for id in named if id not in (subject_id, object_id)),
        doubted_by=tuple(link.id for link in doubts),
        doubted_from=doubts[0].valid_from if doubts else None,
        end_precision=end_precision,
        end_inclusive=end_inclusive,
        end_offset=None if end_offset == lead.utc_offset else end_offset,
    )


def _listed(interval: Interval, first_recorded: Claim) -> list[Claim]:
    """The claims that a fact lists. They are enough for `resumed` to go on from."""
    needed = (first_recorded, interval.confirmed_by, *(interval.lasting or ()))
    ids = {each.id for each in (*first_and_latest(interval.claims), *needed) if each}
    return [claim for claim in interval.claims if claim.id in ids]


def _attributes(claims: list[Claim]) -> dict[str, Any]:
    return {name: value for claim in claims for name, value in claim.attributes.items()}


def _ends(fact: Fact) -> tuple[str, str]:
    return fact.subject_id, fact.object_id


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
