"""Builds each entity's summary, and the observations about what it keeps doing."""

from collections import defaultdict
from collections.abc import Sequence

from hitherto.graph.records import Chore, Digest
from hitherto.ingest.derived.facts import facts_about, lasting, most_telling, told
from hitherto.ingest.derived.habits import habits_of
from hitherto.ingest.derived.rebuild import Desk, Rebuild

_SENTENCES = 6


def build(desk: Desk, chores: Sequence[Chore]) -> list[Rebuild]:
    entities = [chore.subject for chore in chores]
    facts, old = facts_about(desk, entities), defaultdict(list)
    for digest in desk.reader.find(Digest, kind=["entity", "observation"], subject=entities):
        old[digest.subject].append(digest)
    rebuilds = []
    for chore, entity in zip(chores, entities, strict=True):
        new = habits_of(desk, entity, facts[entity])
        if chosen := most_telling(lasting(facts[entity], desk), _SENTENCES, entity):
            new.append(desk.digest("entity", entity, list(map(told, chosen)), [f.valid_from for f in chosen]))
        rebuilds.append(Rebuild(chore, old[entity], new))
    return rebuilds
