import random
from contextlib import closing

from hitherto.graph.entities import add_mentions, fold_mentions, remove_mentions
from hitherto.graph.records import Entity, Mention
from hitherto.graph.stores.rows import from_micros
from hitherto.graph.stores.sqlite.store import SqliteStore

TRIALS = 80
WAYS = [
    {"name": "Ana"},
    {"name": "ana", "type": "Person"},
    {"name": "Ana Ruiz", "aliases": ("Annie",)},
    {"name": "Mia's sister", "aliases": ("annie", "ANA")},
    {"name": "Ana", "key": "cus_1", "attributes": {"tier": 1}},
    {"name": "ANA", "key": "cus_1"},
    {"name": "A. Ruiz", "key": "cus_2", "attributes": {"tier": 2}},
    {"name": "Ana", "attributes": {"tier": 3}},
]


def test_an_entity_is_always_what_its_remaining_mentions_make(tmp_path):
    chance = random.Random(1)

    def trial(writer, entity):
        ways = chance.sample(WAYS, chance.randint(1, 4))
        left = [
            Mention(
                id=f"{entity}-{n}",
                episode=f"e{n // 2}",
                entity=entity,
                at=from_micros(chance.randrange(20)),
                recorded_at=from_micros(chance.randrange(20)),
                **chance.choice(ways),
            )
            for n in range(12)
        ]
        add_mentions(writer, left)
        while left:
            remove_mentions(writer, [left.pop() for _ in range(min(len(left), chance.randint(1, 2)))])
            assert writer.get(Entity, entity) == fold_mentions({}, left).get(entity)

    with closing(SqliteStore(tmp_path / "store")) as store:
        store.write(
            store.create_graph("p", "g", "e").id, lambda w: [trial(w, f"n{n}") for n in range(TRIALS)]
        )
