"""Reads parts of one slot's history, at a cost that does not depend on the length of the rest."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from hitherto.graph.records import Claim, Fact
from hitherto.graph.stores.base import Between, Reader
from hitherto.graph.stores.rows import from_micros
from hitherto.graph.timeline.decisions import Decisions, Slot

_EARLIEST = datetime.min.replace(tzinfo=UTC)
_TICK = timedelta(microseconds=1)
_FEW_PERIODS = 4


class Cut(NamedTuple):
    """A place in the order of a slot's claims. By default it is before all that start at `time`."""

    time: datetime
    said_at: datetime = _EARLIEST

    @classmethod
    def before(cls, claim: Claim) -> "Cut":
        return cls(claim.valid_from, claim.said_at)


@dataclass(frozen=True)
class SlotReader:
    """`unsaved` claims count as if they were stored, in place of any with the same id."""

    reader: Reader
    decisions: Decisions
    slot: Slot
    objects: Collection[str] | None = None  # None: all of them
    unsaved: Sequence[Claim] = ()

    def whole(self) -> "SlotReader":
        return replace(self, objects=None)

    def claims(self, start: Cut, end: datetime | None) -> list[Claim]:
        """From the cut until just before a time."""
        at_once = {"valid_from": start.time, "said_at": Between(start.said_at)}
        later = {"valid_from": Between(start.time + _TICK, end and end - _TICK)}
        found = self._with_unsaved(self.reader.find_each(Claim, self._each(at_once, later)))
        return [c for c in found if start <= Cut.before(c) and (end is None or c.valid_from < end)]

    def endings(self, start: Cut, said_since: datetime) -> list[Claim]:
        """The endings from before the cut that can still overrule a claim after it, or take one back."""
        where = {**self.whole().where(), "ends": True, "valid_from": Between(high=start.time)}
        overruling = {"current": True, "said_at": Between(start.time + _TICK)}
        retracting = {"verdict": "retract", "said_at": Between(said_since)}
        found = self.reader.find_each(Claim, [where | overruling, where | retracting])
        return [claim for claim in self._with_unsaved(found) if claim.ends and Cut.before(claim) < start]

    def start_after(self, time: datetime, count: int) -> datetime | None:
        """The start of the claim that comes `count` places after this time; None if there are fewer."""
        where = self.where() | {"valid_from": Between(time + _TICK)}
        if len(self.reader.rows(Claim, ["id"], "", count, **where)) < count:
            return None
        return from_micros(self.reader.rows(Claim, ["valid_from"], "valid_from", count, **where)[-1][0])

    def last_stated(self, time: datetime, known_at: datetime | None) -> list[datetime]:
        """The start of the latest claim that asserts something by this time, if there is one."""
        where = self.where() | {"valid_from": Between(high=time), "recorded_at": Between(high=known_at)}
        rows = self.reader.rows(
            Claim, ["valid_from"], "-valid_from", 1, ends=False, withdrawn_at=None, **where
        )
        return [from_micros(start) for (start,) in rows]

    def facts(self, periods: Iterable[tuple[datetime, datetime | None]], events: bool) -> list[Fact]:
        """The stored facts that touch any of these periods. An event touches only its own time."""
        wheres = []
        for start, end in periods:
            begun = {"cardinality": ("single", "many"), "valid_from": Between(high=end)}
            wheres += [begun | {"valid_to": None}, begun | {"valid_to": Between(start)}]
            wheres += [{"cardinality": "event", "valid_from": Between(start, end)}] * events
        return list({fact.id: fact for fact in self.reader.find_each(Fact, self._each(*wheres))}.values())

    def joined(self, periods: Collection[tuple[datetime, datetime]]) -> Collection[tuple[datetime, datetime]]:
        """One period that covers them all, if they are many and few other claims lie between them."""
        if len(periods) <= _FEW_PERIODS:
            return periods
        start, end = min(start for start, _ in periods), max(end for _, end in periods)
        limit = _FEW_PERIODS * len(periods)
        between = self.reader.rows(Claim, ["id"], "", limit, **self.where(), valid_from=Between(start, end))
        return [(start, end)] if len(between) < limit else periods

    def has_expired_claims(self) -> bool:
        return bool(
            self.reader.rows(Claim, ["id"], "", 1, **self.whole().where(), source_superseded_at=Between())
        )

    def has_event_links(self) -> bool:
        links = {"ends": True, "cardinality": "event", "verdict": ("replace", "end")}
        return bool(self.reader.rows(Claim, ["id"], "", 1, **self.whole().where(), **links))

    def where(self) -> dict[str, Any]:
        subject, relation = self.slot
        parts = self.decisions.entity_parts
        where = {"subject_id": parts(subject), "relation": self.decisions.synonyms(relation)}
        if self.objects is not None:
            where["object_id"] = {part for object in self.objects for part in parts(object)}
        return where

    def _each(self, *wheres: dict[str, Any]) -> list[dict[str, Any]]:
        own = self.where()
        return [own | where for where in wheres]

    def _with_unsaved(self, stored: list[Claim]) -> list[Claim]:
        found = {claim.id: claim for claim in (*stored, *self.unsaved)}.values()
        return [
            c for c in found if self.objects is None or self.decisions.entity(c.object_id) in self.objects
        ]
