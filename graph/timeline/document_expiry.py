"""The part of the timeline function for expired claims: those that their document no longer makes.

The present is computed as if they had never been made, so reverting a document undoes whatever the edit had
ended. An expired claim was still true for a time, and that interval is added as history.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from hitherto.graph.records import Claim, Decision, Fact
from hitherto.graph.timeline.decisions import Decisions


@dataclass
class Interval:
    """The claims and the end of one fact, before it becomes a `Fact` record."""

    claims: list[Claim]
    single: bool = False
    confirmed_by: Claim | None = None  # the latest claim to say that it still holds
    end: datetime | None = None
    ended_by: Claim | Decision | None = None
    expired_at: datetime | None = None  # if `ended_by` ended it by expiring: when that was recorded
    doubted_by: tuple[Claim, ...] = ()
    # Of the claims with the latest end of their own: the first, and the one that was said last.
    lasting: tuple[Claim, Claim] | None = None
    resumes: Fact | None = None  # the stored fact that it goes on from; `claims` begins with those it lists

    @property
    def start(self) -> datetime:
        return self.claims[0].valid_from


def with_expired(
    claims: list[Claim],
    decisions: Decisions,
    known_at: datetime | None,
    sweep: Callable[[list[Claim], Decisions], list[Interval]],
) -> list[Interval]:
    """One slot's intervals, including the history of its expired claims."""
    expired = {claim.id for claim in claims if _has_expired(claim, known_at)}
    present = sweep([claim for claim in claims if claim.id not in expired], decisions)
    if not expired:
        return present
    past = [
        _own_time(c, interval)
        for interval in sweep(claims, decisions)
        for c in interval.claims
        if c.id in expired
    ]
    alike: dict[Hashable, list[Interval]] = defaultdict(list)
    for interval in sorted([*past, *present], key=lambda interval: interval.start):
        lead = interval.claims[0]
        # Group by text too, since the same object can differ in meaning: "refunds take 30 days", "14 days".
        dated = lead.valid_from if lead.precision != "said" else None
        alike[decisions.entity(lead.object_id), lead.text, dated].append(interval)
    intervals = [joined for group in alike.values() for joined in _joined(group, expired)]
    _keep_first_endings(intervals)
    return intervals


def _has_expired(claim: Claim, known_at: datetime | None) -> bool:
    return claim.source_superseded_at is not None and (
        known_at is None or claim.source_superseded_at <= known_at
    )


def _own_time(claim: Claim, interval: Interval) -> Interval:
    expiry = claim.source_valid_to or claim.valid_from
    if interval.end is not None and interval.end <= expiry:
        return replace(interval, claims=[claim], end=max(interval.end, claim.valid_from))
    end = max(expiry, claim.valid_from)
    return Interval([claim], interval.single, end=end, ended_by=claim, expired_at=claim.source_superseded_at)


def _joined(intervals: list[Interval], expired: set[str]) -> Iterator[Interval]:
    """Join adjacent intervals, so that a sentence that survives an edit of its passage stays one fact."""
    whole, stands = intervals[0], intervals[0].claims[0].id not in expired
    for interval in intervals[1:]:
        also_stands = interval.claims[0].id not in expired
        apart = whole.end is not None and whole.end < interval.start
        if apart or (stands and also_stands) or whole.start == whole.end or interval.start == interval.end:
            yield whole
            whole, stands = interval, also_stands
            continue
        lasts_longer = whole.end is not None and (interval.end is None or interval.end >= whole.end)
        whole = replace(interval if lasts_longer else whole, claims=[*whole.claims, *interval.claims])
        stands |= also_stands
    yield whole


def _keep_first_endings(intervals: list[Interval]) -> None:
    """A replaced fact ends when its replacement was first said, not at the last edit of that passage."""
    first_said = {claim.id: interval.claims[0] for interval in intervals for claim in interval.claims[1:]}
    for interval in intervals:
        first = (
            first_said.get(interval.ended_by.id) if interval.ended_by and not interval.expired_at else None
        )
        if (
            first
            and interval.end
            and all(c.valid_from < first.valid_from < interval.end for c in interval.claims)
        ):
            interval.end, interval.ended_by = first.valid_from, first
