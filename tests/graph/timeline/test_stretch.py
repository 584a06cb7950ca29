"""However a history is changed, recomputing a stretch of it gives what the whole timeline function does."""

import os
import random
from contextlib import closing
from dataclasses import replace

import pytest

from hitherto.graph.records import ANY_OBJECT, Claim, Decision, Fact, Support
from hitherto.graph.stores.sqlite.store import SqliteStore
from hitherto.graph.timeline import recompute, support
from hitherto.graph.timeline.intervals import compute
from hitherto.graph.timeline.recompute import facts_around, read_decisions, rebuild_facts, refresh_facts
from support.bolt import fresh, tidy
from support.claims import claim, day
from support.dialect import memgraph_dialect
from support.stores import open_at

HISTORIES = int(os.environ.get("HITHERTO_TEST_HISTORIES", 40))
QUICK, STEPS = 5, 45


class History:
    """Random changes to a slot or two. Each history has its own mix, so that some have long quiet runs."""

    def __init__(self, writer, seed):
        self.writer, self.random = writer, random.Random(seed)
        pick = self.random.choice
        self.cardinalities = pick([["single"], ["single"], ["many"], ["single", "many"], ["many", "event"]])
        self.odd = pick([0.0, 0.05, 0.15, 0.35])  # the chance of each unusual feature
        self.repeats, self.pace = pick([0.1, 0.6, 0.9]), pick([[0, 0, 1], [0, 1, 2], [1, 3]])
        self.claims, self.today, self.object, self.count = {}, 0, "a", 0

    def step(self):
        """Makes one change, and returns the claims that it concerns."""
        roll = self.random.random()
        if roll < 0.15 and self.claims:
            return self.delete()
        if roll < 0.15 + self.odd / 3 and self.claims:
            return self.random.choice([self.decide, self.decide, self.retract, self.undo, self.withdraw])()
        batch = [each for _ in range(self.random.choice([1, 1, 1, 3])) for each in self.episode()]
        self.check_unsaved(batch)
        return self.put(batch)

    def put(self, claims):
        self.claims |= {each.id: each for each in claims}
        self.writer.put(claims)
        return claims

    def chance(self, times=1):
        return self.random.random() < self.odd * times

    def episode(self):
        pick, between = self.random.choice, self.random.randint
        self.today += pick(self.pace)
        self.count += 1
        start = between(0, self.today + 3) if self.random.random() < 0.25 else self.today
        said = pick([start, self.today, self.today + self.count % 3])
        if self.random.random() > self.repeats:
            self.object = pick("abcd")
        shared = {
            "episode": f"e{between(0, 999)}-{self.count}",
            "said": said,
            "recorded": between(0, 99) if self.chance() else 100 + self.count,
            "subject_id": "mia too" if self.chance(0.5) else "mia",
            "relation": "resides in" if self.chance(0.5) else "lives in",
            "current": self.random.random() < 0.4,
            "cardinality": pick(self.cardinalities),
        }
        found = [self.ending(start, shared)] if self.chance(1.5) else []
        if not found or self.random.random() < 0.5:
            end = start + pick([0, 1, 2, 6, 6 - start % 3]) if self.chance() else None
            more = (
                {"attributes": {pick("xy"): self.count}, "mentions": (pick("abpq"),)} if self.chance() else {}
            )
            fields = shared | more | {"position": 1, "planned": self.random.random() < 0.7}
            found.append(claim(self.object, start, end=end, id=f"c{self.count}", **fields))
        return found

    def ending(self, start, shared):
        pick = self.random.choice
        verdict = pick(["", "", "end", "end", "replace", "retract"])
        link = {"verdict": verdict, "link_of": f"c{self.count}", "tentative": pick([True, False])}
        fields = shared | (link if verdict else {}) | ({} if self.chance() else {"cardinality": "many"})
        return claim(
            pick([self.object, "a", "b", ANY_OBJECT]), start, id=f"l{self.count}", ends=True, **fields
        )

    def some(self):
        return self.random.choice(list(self.claims.values()))

    def delete(self):
        episode = self.some().episode
        gone = [self.claims.pop(id) for id, each in list(self.claims.items()) if each.episode == episode]
        self.writer.remove(Claim, episode=episode)
        return gone

    def withdraw(self):
        expired = {"source_valid_to": day(self.today), "source_superseded_at": day(300)}
        return self.put(
            [replace(self.some(), **(expired if self.chance(0.5) else {"withdrawn_at": day(300)}))]
        )

    def record(self, kind, subject, target, **fields):
        self.count += 1
        fields |= {"id": f"d{self.count}", "recorded_at": day(100 + self.count)}
        self.writer.put([Decision(kind=kind, subject=subject, target=target, **fields)])

    def decide(self):
        options = [("merge", "mia too", "mia"), ("merge", "b", "a"), ("synonym", "resides in", "lives in")]
        self.record(*self.random.choice([*options, ("cardinality", "lives in", self.cardinalities[0])]))
        rebuild_facts(self.writer)
        return []

    def retract(self):
        """A ruling on a link, or a retraction of a few claims that may be far apart."""
        one = self.some()
        alike = [each for each in self.claims.values() if (each.object, each.ends) == (one.object, one.ends)]
        named = [one, *self.random.sample(alike, min(len(alike), 2))]
        kind = self.random.choice(["confirmation", "dismissal"]) if one.link_of else "retraction"
        episodes, ids = tuple({each.episode: 0 for each in named}), tuple(each.id for each in named)
        self.record(kind, one.subject_id, one.object_id, relation=one.relation, episodes=episodes, claims=ids)
        return self.writer.find(Claim, episode=episodes)

    def undo(self):
        rulings = [each for each in self.writer.find(Decision, "id", undone_at=None) if each.episodes]
        self.writer.put(replace(each, undone_at=day(400)) for each in rulings[:1])
        return self.writer.find(Claim, episode=rulings[0].episodes) if rulings else []

    def expected(self, unsaved=()):
        return compute([*self.claims.values(), *unsaved], read_decisions(self.writer))

    def check_stored(self):
        expected = self.expected()
        assert self.writer.find(Fact, "id") == sorted((each.fact for each in expected), key=lambda f: f.id)
        assert set(self.writer.find(Support)) == {one for each in expected for one in each.supports()}

    def check_unsaved(self, batch):
        """The facts around some claims are right even before the batch is stored."""
        asked = [*batch, *(self.some() for _ in range(self.count % 7 * bool(self.claims)))]
        found = facts_around(self.writer, asked, unsaved=batch)
        ids = {each.id for each in asked}
        expected = {c.id: each.fact for each in self.expected(batch) for c in each.claims if c.id in ids}
        assert {id: outline(fact) for fact in found for id in fact.claims if id in ids} == {
            id: outline(fact) for id, fact in expected.items()
        }


def outline(fact):
    return replace(fact, claims=fact.claims[:1], episodes=(), unlisted=fact.claim_count)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = SqliteStore(tmp_path_factory.mktemp("stretch") / "store.db")
    yield store
    store.close()


@pytest.fixture(autouse=True)
def everything_is_long(monkeypatch):
    """Even a short history is then recomputed in stretches, and its facts do not list every claim."""
    monkeypatch.setattr(recompute, "_SHORT", 0)
    monkeypatch.setattr(support, "FIRST", 1)
    monkeypatch.setattr(support, "LATEST", 1)


def check_history(store, seed, steps=STEPS):
    def work(writer):
        history = History(writer, seed)
        for _ in range(steps):
            refresh_facts(writer, history.step())
            history.check_stored()

    store.write(store.create_graph(fresh(), "history", "none").id, work)


@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=[pytest.mark.full] * (seed >= QUICK)) for seed in range(HISTORIES)]
)
def test_the_stored_facts_equal_the_timeline_of_all_claims(store, seed):
    check_history(store, seed)


@pytest.mark.parametrize("ends", [(None, 50), (50, None), (50, 60)])
def test_a_claim_that_is_read_again_keeps_its_id_and_may_change_its_end(store, ends):
    old, new = (claim("a", 0, end=end, id="again", cardinality="single") for end in ends)
    # These lie inside the fact, and leave it open.
    others = [claim("b", start, id=f"l{start}", ends=True, cardinality="many") for start in range(1, 12)]

    def work(writer):
        for stored, changed in (([old, *others], [old, *others]), ([new], [old, new])):
            writer.put(stored)
            refresh_facts(writer, changed)
        assert [fact.valid_to for fact in writer.find(Fact)] == [new.valid_to]

    store.write(store.create_graph(fresh(), "history", "none").id, work)


def test_an_event_that_is_told_again_lists_the_claims_that_it_would_afresh(store):
    def work(writer):
        history = History(writer, 0)
        for said in range(6):
            told = claim("a", 0, said=said, id=f"c{said}", cardinality="event", current=said == 2)
            refresh_facts(writer, history.put([told]))
            history.check_stored()

    store.write(store.create_graph(fresh(), "history", "none").id, work)


@pytest.mark.full
def test_on_postgres(postgres_url):
    with closing(open_at(postgres_url)) as store:
        for seed in range(3):
            check_history(store, seed, 30)


@pytest.mark.full
def test_over_bolt(bolt_url):
    with tidy(bolt_url), memgraph_dialect(), closing(open_at(bolt_url)) as store:
        check_history(store, 1, 20)
