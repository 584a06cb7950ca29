"""For tests of the search index: random changes, every kind of answer, and queries that stop half-way."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

PEOPLE, THINGS = ["Ana", "Ben", "Cy"], ["tea", "Oslo", "a red bike", "jazz", "Ben"]
PATIENCE = 30  # seconds, after which a thread that was meant to get through has not


def change(graph, chance, ids, step):
    roll = chance.random()
    if roll < 0.2 and ids:
        graph.delete_episode(ids.pop(chance.randrange(len(ids))))
    elif roll < 0.3 and ids and (facts := graph.facts(as_of="2026-01-01")):
        graph.retract(chance.choice(sorted(facts, key=lambda fact: fact.text)).id)
    elif roll < 0.4 and ids:
        graph.update_episode(chance.choice(ids), metadata={"importance": chance.random()})
    else:
        relation, flag = chance.choice([("likes", ""), ("likes", "ends"), ("lives in", "single")])
        line = f"{chance.choice(PEOPLE)} | {relation} | {chance.choice(THINGS)} | {flag}"
        fields = {"speaker": chance.choice(PEOPLE), "thread": chance.choice("tu")}
        fields |= {"at": f"2025-0{chance.randint(1, 9)}-01", "metadata": {"odd": step % 2}}
        ids.append(graph.add(line + "\nIs that so? " * chance.choice([0, 1, 70]), id=f"e{step}", **fields))


def answers(graph):
    found = {}
    for scope in ("facts", "episodes", "entities"):
        for number, options in enumerate([{"include_ended": True}, {"filters": {"metadata": {"odd": 1}}}]):
            hits = graph.search("Ana likes tea in March", scope=scope, limit=50, **options).hits
            found |= {(scope, number, hit.id, hit.valid_to): hit.score for hit in hits}
    return found


@contextmanager
def paused_in(owner, method, action):
    """Run the action on a thread, and stop it as it first calls the method. Other calls go through."""
    arrived, resumed, original = threading.Event(), threading.Event(), getattr(owner, method)

    def pausing(*arguments, **options):
        if not arrived.is_set():
            arrived.set()
            assert resumed.wait(PATIENCE)
        return original(*arguments, **options)

    with patch.object(owner, method, pausing), ThreadPoolExecutor(1) as pool:
        future = pool.submit(action)
        try:
            assert arrived.wait(PATIENCE)
            yield SimpleNamespace(resume=resumed.set, result=future.result)
        finally:
            resumed.set()
        future.result()
