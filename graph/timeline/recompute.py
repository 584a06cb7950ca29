"""Runs the timeline function over stored claims, and keeps the stored facts in step with them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from math import prod
from typing import TypeVar

from hitherto.graph.mentions import claims_mentioning
from hitherto.graph.records import ANY_OBJECT, Claim, Decision, Fact, Support
from hitherto.graph.stores.base import Reader, Writer
from hitherto.graph.timeline.decisions import Decisions, Slot
from hitherto.graph.timeline.intervals import compute, in_order
from hitherto.graph.timeline.retract_links import is_event_link, is_retract_link
from hitherto.graph.timeline.slots import SlotReader
from hitherto.graph.timeline.stretch import Revision, recompute
from hitherto.graph.timeline.support import Computed, listing

_Slotted = TypeVar("_Slotted", Claim, Fact)
# For each slot, the objects that matter; None for all of them.
_SlotObjects = dict[Slot, set[str] | None]
_BySlot = dict[Slot, list[Claim]]
_MAX_PAIRS = 10_000
# A slot with no more claims than this, and two for each one in question, is quicker read whole.
_SHORT = 16
_FEW_SLOTS = 32  # so few are probed one by one, since a record's fields tend to be long together


def read_decisions(reader: Reader, known_at: datetime | None = None) -> Decisions:
    return Decisions(reader.find(Decision), known_at)


def facts_around(
    reader: Reader,
    claims: Iterable[Claim],
    known_at: datetime | None = None,
    unsaved: Sequence[Claim] = (),
) -> list[Fact]:
    """Every fact that these claims support or affect, as known at a time. It may include a few others.

    A fact lists each of these claims that it has. `unsaved` claims count as if they were stored, in place
    of any with the same id.
    """
    decisions = read_decisions(reader, known_at)
    seeds, pending = _by_slot(claims, decisions), _by_slot(unsaved, decisions)
    # The stored facts tell nothing of what was known earlier.
    found, _, long = _gather(reader, decisions, seeds, unsaved, whole_histories=known_at is not None)
    facts: list[Computed] = []
    for slot, objects in long.items():
        own = pending.get(slot, [])
        if (near := _near(SlotReader(reader, decisions, slot, objects, own), seeds[slot])) is None:
            found += _gather(reader, decisions, {slot: seeds[slot]}, own, whole_histories=True)[0]
        facts += near or []
    facts += compute(found, decisions, known_at)
    asked = {claim.id for group in (*seeds.values(), unsaved) for claim in group}
    return in_order(listing(each.fact, (c for c in each.claims if c.id in asked)) for each in facts)


def refresh_facts(writer: Writer, changed: Iterable[Claim]) -> None:
    """Recompute what depends on claims that were just put, withdrawn or removed."""
    decisions = read_decisions(writer)
    seeds = _by_slot(changed, decisions)
    claims, reach, long = _gather(writer, decisions, seeds)
    stale, fresh = [], []
    for slot, objects in long.items():
        if revision := recompute(SlotReader(writer, decisions, slot, objects), seeds[slot]):
            stale += revision.stale
            fresh += revision.fresh
        else:
            more, further, _ = _gather(writer, decisions, {slot: seeds[slot]}, whole_histories=True)
            claims += more
            reach |= further
    for whole in (True, False):
        slots = {slot: objects for slot, objects in reach.items() if (objects is None) == whole}
        stale += [fact for fact in _read(writer, Fact, decisions, slots) if _within(fact, decisions, slots)]
    _save(writer, Revision(stale, [*fresh, *compute(claims, decisions)]))


def rebuild_facts(writer: Writer, entities: Collection[str] = (), relations: Collection[str] = ()) -> None:
    """Recompute the facts of these entities or relations after a decision; with neither given, all facts."""
    decisions = read_decisions(writer)
    where = {}
    if entities:
        parts = {part for entity in entities for part in decisions.entity_parts(entity)}
        about = {subject for (subject,) in writer.rows(Claim, ["subject_id"], object_id=parts)}
        about |= {claim.subject_id for claim in claims_mentioning(writer, parts)}
        where["subject_id"] = {part for subject in parts | about for part in decisions.entity_parts(subject)}
    elif relations:
        where["relation"] = {name for relation in relations for name in decisions.synonyms(relation)}
    claims = writer.find(Claim, "", None, **where)
    _save(writer, Revision(writer.find(Fact, "", None, **where), compute(claims, decisions)))


def _save(writer: Writer, revision: Revision) -> None:
    old = {fact.id: fact for fact in revision.stale}
    _save_supports(writer, revision)
    writer.remove(Fact, id=old.keys() - {each.fact.id for each in revision.fresh})
    writer.put(each.fact for each in revision.fresh if old.get(each.fact.id) != each.fact)


def _save_supports(writer: Writer, revision: Revision) -> None:
    """A fact that only grew keeps the ones that it had, unread."""
    heirs = {each.resumes.id: each.fact.id for each in revision.fresh if each.resumes}
    reread = [fact.id for fact in revision.stale if fact.unlisted and heirs.get(fact.id) != fact.id]
    old = {support.id: support for support in writer.find(Support, fact=reread)}
    new = {id: Support(id=id, fact=heirs[each.fact]) for id, each in old.items() if each.fact in heirs}
    new |= {support.id: support for each in revision.fresh for support in each.supports()}
    writer.remove(Support, id=old.keys() - new.keys())
    writer.put(support for id, support in new.items() if old.get(id) != support)


def _near(slot: SlotReader, seeds: list[Claim]) -> list[Computed] | None:
    """The facts around the seeds in a long slot. None if only reading it whole will find them."""
    revision = recompute(_reaching(slot), slot.unsaved) if slot.unsaved else Revision([], [])
    if revision is None:
        return None
    unsaved = {claim.id for claim in slot.unsaved}
    stored = _stored_around(slot, [claim for claim in seeds if claim.id not in unsaved])
    if stored is None:
        return None
    stale = {fact.id for fact in revision.stale}
    earlier = {each.fact.id: each.claims for each in stored}
    grown = [
        Computed(each.fact, [*each.claims, *earlier.get(each.resumes.id, ())]) if each.resumes else each
        for each in revision.fresh
    ]
    return [*grown, *(each for each in stored if each.fact.id not in stale)]


def _reaching(slot: SlotReader) -> SlotReader:
    """With the objects that its unsaved claims can affect."""
    objects = _objects(slot.unsaved, slot.decisions)
    return SlotReader(slot.reader, slot.decisions, slot.slot, objects, slot.unsaved)


def _stored_around(slot: SlotReader, seeds: list[Claim]) -> list[Computed] | None:
    if any(is_retract_link(claim) or is_event_link(claim) for claim in seeds):
        return None
    homes: dict[str, str] = dict(slot.reader.rows(Support, ["id", "fact"], id=[c.id for c in seeds]))
    others = [claim for claim in seeds if claim.id not in homes]
    periods = {(c.valid_from, max(c.valid_from, c.said_at) if c.current else c.valid_from) for c in others}
    facts = slot.reader.by_id(Fact, homes.values())
    events = any(claim.cardinality == "event" for claim in others)
    facts |= {fact.id: fact for fact in slot.facts(slot.joined(periods), events)}
    homes |= {id: fact.id for fact in facts.values() for id in fact.claims}
    # A retracted fact covers no time, so it is not found by the time of a later claim of its own.
    if any(not (claim.ends or claim.withdrawn_at or claim.id in homes) for claim in seeds):
        return None
    own = defaultdict(list)
    for claim in seeds:
        own[homes.get(claim.id)].append(claim)
    return [Computed(fact, own[id]) for id, fact in facts.items()]


def _by_slot(claims: Iterable[Claim], decisions: Decisions) -> _BySlot:
    grouped = defaultdict(list)
    for claim in claims:
        grouped[decisions.slot(claim)].append(claim)
    return dict(grouped)


def _objects(claims: Sequence[Claim], decisions: Decisions) -> set[str] | None:
    """Only a single value or a blanket ending lets one object of a slot affect the others."""
    if any(claim.object_id == ANY_OBJECT or decisions.cardinality(claim) == "single" for claim in claims):
        return None
    return {ANY_OBJECT, *(decisions.entity(claim.object_id) for claim in claims)}


def _gather(
    reader: Reader,
    decisions: Decisions,
    seeds: _BySlot,
    unsaved: Sequence[Claim] = (),
    whole_histories: bool = False,
) -> tuple[list[Claim], _SlotObjects, _SlotObjects]:
    """The claims needed to compute the seeds' facts, what they cover, and the long slots left unread."""
    long: _SlotObjects = {}

    def read(reach: _SlotObjects) -> list[Claim]:
        if not whole_histories:
            long.update({slot: reach[slot] for slot in _long(reader, decisions, reach, seeds, list(reach))})
        short = {slot: objects for slot, objects in reach.items() if slot not in long}
        return [
            c for c in (*_read(reader, Claim, decisions, short), *unsaved) if _within(c, decisions, short)
        ]

    reach = {slot: _objects(own, decisions) for slot, own in seeds.items()}
    near = read({slot: objects for slot, objects in reach.items() if objects is not None})
    reach |= {decisions.slot(claim): None for claim in near if decisions.cardinality(claim) == "single"}
    whole = read({slot: None for slot, objects in reach.items() if objects is None})
    reach = {slot: objects for slot, objects in reach.items() if slot not in long}
    found = {claim.id: claim for claim in (*near, *whole)}
    return [claim for claim in found.values() if _within(claim, decisions, reach)], reach, long


def _long(
    reader: Reader, decisions: Decisions, reach: _SlotObjects, seeds: _BySlot, slots: list[Slot]
) -> list[Slot]:
    """Those of the slots that have many claims. It takes one query if none has."""
    if not slots:
        return []
    where = _where(decisions, reach, slots)
    limit = sum(_SHORT + 2 * len(seeds[slot]) for slot in slots)
    cheap = len(slots) == 1 or prod(map(len, where.values())) <= _MAX_PAIRS
    if cheap and len(reader.rows(Claim, ["relation"], "", limit, **where)) < limit:
        return []
    half = len(slots) // 2
    parts = [[slot] for slot in slots] if len(slots) <= _FEW_SLOTS else [slots[:half], slots[half:]]
    return (
        [slot for part in parts for slot in _long(reader, decisions, reach, seeds, part)] if half else slots
    )


def _read(reader: Reader, kind: type[_Slotted], decisions: Decisions, reach: _SlotObjects) -> list[_Slotted]:
    """The records of these slots and objects, and perhaps more, with one query for each relation."""
    by_relation: dict[str, list[Slot]] = defaultdict(list)
    for slot in reach:
        by_relation[slot[1]].append(slot)
    return reader.find_each(kind, [_where(decisions, reach, slots) for slots in by_relation.values()])


def _where(decisions: Decisions, reach: _SlotObjects, slots: list[Slot]) -> dict[str, set[str]]:
    """Conditions that the records of these slots meet. Either all or none of the slots have their objects."""
    subjects = {part for subject, _ in slots for part in decisions.entity_parts(subject)}
    relations = {name for _, relation in slots for name in decisions.synonyms(relation)}
    objects = {part for slot in slots for id in reach[slot] or () for part in decisions.entity_parts(id)}
    # SQLite tries every combination from the lists, so many subjects are cheaper read whole.
    by_object = 0 < len(objects) * len(subjects) * len(relations) <= _MAX_PAIRS
    return {"subject_id": subjects, "relation": relations, **({"object_id": objects} if by_object else {})}


def _within(record: Claim | Fact, decisions: Decisions, reach: _SlotObjects) -> bool:
    objects = reach.get((decisions.entity(record.subject_id), decisions.relation(record.relation)), set())
    return objects is None or decisions.entity(record.object_id) in objects
