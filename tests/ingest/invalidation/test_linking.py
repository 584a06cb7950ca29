"""What is done with verdicts. A scripted judge gives them, so that these tests do not depend on a model."""

import random
import re

import pytest

from hitherto import Memory
from hitherto.models.judge.inputs import KINDS, VERDICTS
from support.fakes import TableExtractor, WordEmbedder
from support.graphs import say, true_at
from support.replay import at

TOPICS = ["alpha", "bravo", "charlie"]
NOISE = ["theremin", "trowel", "sextant", "loom", "anvil", "kayak", "abacus", "kiln", "lathe", "banjo"]


class ScriptedJudge:
    """Words outdate a statement that names the same topic with another number, or that they call off."""

    def __init__(self):
        self.pairs = []

    def kinds(self, sentences):
        chosen = ["plan" if "will" in text else "event" if "off" in text else "state" for text in sentences]
        return [{kind: float(kind == each) for kind in KINDS} for each in chosen]

    def fidelity(self, sentence, source):
        return 0.0

    def verdicts(self, pairs):
        self.pairs += pairs
        return [{**dict.fromkeys(VERDICTS, 0.0), **self._verdict(old.text, new.text)} for old, new in pairs]

    def _verdict(self, old, new):
        if not any(topic in old and topic in new for topic in TOPICS):
            return {"keep": 1.0}
        if "never" in new:
            return {"retract" if "#2" in old else "keep": 1.0}
        if "off" in new:
            return {"end": 1.0} if "will" in old else {"keep": 1.0}
        if re.findall(r"#\d+", old) == re.findall(r"#\d+", new):
            return {"restate": 1.0}
        if "surely" in new:
            return {"replace": 0.95, "keep": 0.05}
        if "perhaps" in new:
            return {"replace": 0.45, "keep": 0.55}
        return {"retract" if "typo" in new else "replace": 1.0}


@pytest.fixture
def judge(monkeypatch):
    judge = ScriptedJudge()
    monkeypatch.setattr("hitherto.components.OnnxJudge", lambda: judge)
    return judge


@pytest.fixture
def memory(tmp_path, clock, judge):
    with Memory(tmp_path, embedder=WordEmbedder(size=512), clock=clock) as memory:
        yield memory


def history(graph):
    return sorted((f.valid_from, f.object, f.valid_to or at("2100-01-01")) for f in graph.facts())


def story(rng):
    lines = [f"My {topic} {topic} is #{number}." for topic in TOPICS for number in rng.sample(range(99), 4)]
    lines += [f"I own a {thing}." for thing in NOISE]
    rng.shuffle(lines)
    return [
        {"id": f"e{n}", "content": line, "speaker": "Mia", "at": f"{2000 + n}-03-01"}
        for n, line in enumerate(lines)
    ]


def told(memory, name, episodes, batch=1):
    graph = memory.graph(name)
    for start in range(0, len(episodes), batch):
        graph.add_episodes(episodes[start : start + batch])
    return graph


@pytest.mark.parametrize("seed", range(3))
def test_neither_order_nor_batching_changes_the_history(memory, seed):
    rng = random.Random(seed)
    episodes = story(rng)
    expected = history(told(memory, "whole", episodes, batch=100))
    assert sum(end.year < 2100 for *_, end in expected) == 9
    assert history(told(memory, "singly", episodes)) == expected
    rng.shuffle(episodes)
    assert history(told(memory, "shuffled", episodes, batch=1 + 2 * seed)) == expected


@pytest.mark.parametrize("seed", range(3))
def test_deleting_gives_the_history_of_never_having_been_told(memory, seed):
    rng = random.Random(seed)
    episodes = story(rng)
    graph = told(memory, "all", episodes, batch=100)
    deleted = rng.sample(episodes, 8)
    for episode in deleted:
        graph.delete_episode(episode["id"])
    assert history(graph) == history(told(memory, "rest", [e for e in episodes if e not in deleted], 100))


def test_older_unrelated_words_reopen_nothing(graph):
    say(graph, "My alpha is #75.", "2024-01-01")
    say(graph, "My alpha went down to #40.", "2024-06-01")
    late = say(graph, " ".join(f"My {thing} is down." for thing in NOISE), "2023-01-01")
    assert "#75" not in true_at(graph)
    graph.delete_episode(late)
    assert true_at(graph) == 'Mia said: "My alpha went down to #40."'


def test_a_late_arrival_leaves_what_was_known_before_it(graph, clock):
    say(graph, "My alpha is #1.", "2021-01-01")
    say(graph, "My alpha is #3.", "2023-01-01")
    before = graph.facts()
    clock.set("2026-02-01")
    say(graph, "My alpha is #2.", "2022-01-01")
    assert graph.facts(known_at="2026-01-15") == before
    assert [fact.valid_to and fact.valid_to.year for fact in graph.facts()] == [2022, 2023, None]


def test_a_stored_pair_is_not_judged_again(graph, judge):
    for year, number in ((2021, 1), (2023, 3), (2020, 0)):
        say(graph, f"My alpha is #{number}.", f"{year}-01-01")
    assert len(judge.pairs) == len(set(judge.pairs))


def test_a_likely_verdict_marks_the_fact_and_ends_nothing(graph):
    say(graph, "My alpha is #1.", "2021-01-01")
    say(graph, "My alpha is perhaps #2.", "2022-01-01")
    old, new = graph.facts()
    assert (old.valid_to, [words.quote for words in old.doubted_by]) == (None, ["My alpha is perhaps #2."])
    assert not new.doubted_by


def test_a_corrected_slip_was_never_true(graph):
    say(graph, "My alpha is #1.", "2021-01-01T10:00")
    say(graph, "Sorry, typo, my alpha is #2.", "2021-01-01T11:00")
    assert true_at(graph, "2021-01-01T10:30") == ""


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0), (0, 2, 1)])
def test_a_plan_that_is_called_off_never_comes_true(graph, order):
    said = ["My alpha is #1.", "I will switch to alpha #2 on 1 September.", "The alpha change is off."]
    for place in order:
        say(graph, said[place], f"2025-0{place + 3}-01", id=f"e{place}")
    assert "#1" in true_at(graph) and "#2" not in true_at(graph)
    graph.delete_episode("e2")
    assert "#1" in true_at(graph, "2025-08-31") and "#1" not in true_at(graph, "2025-09-02")


def test_a_plan_with_no_date_ends_nothing(graph):
    say(graph, "My alpha is #1.", "2025-01-01")
    say(graph, "I will get alpha #2.", "2025-02-01")
    assert "#1" in true_at(graph)


@pytest.mark.parametrize("order", [1, -1])
def test_a_restatement_joins_its_fact_and_outlives_it(graph, order):
    said = [("e1", "My alpha is #1.", "2021-01-01"), ("e2", "Yes, #1 is my alpha.", "2022-01-01")]
    for id, text, when in said[::order]:
        say(graph, text, when, id=id)
    (fact,) = graph.facts()
    assert ([source.episode for source in fact.sources], fact.valid_from.year) == (["e1", "e2"], 2021)
    graph.delete_episode("e1")
    assert [(fact.object, fact.valid_from.year) for fact in graph.facts()] == [(said[1][1], 2022)]


@pytest.mark.parametrize("last", ["Still #1 for my alpha.", "My alpha is #2."])
def test_deleted_words_are_not_kept_by_way_of_a_restatement(graph, last):
    for year, text in enumerate(["My alpha is #1 zanzibar.", "Yes, #1 is my alpha.", last], 2021):
        say(graph, text, f"{year}-01-01", id=f"e{year}")
    graph.delete_episode("e2021")
    assert graph.facts() and "zanzibar" not in "".join(graph.export())


def test_correcting_what_was_said_twice_ends_it(graph):
    for month, text in enumerate(["My alpha is #1.", "My alpha is #1.", "Sorry, typo, my alpha is #2."], 1):
        say(graph, text, f"2025-0{month}-01")
    assert "#1" not in true_at(graph)


@pytest.mark.parametrize(
    ("correction", "value"), [("That alpha never was.", "#1"), ("Typo, typo, alpha is #3.", "#3")]
)
def test_what_a_slip_ended_holds_again_unless_the_correction_replaces_it(graph, correction, value):
    for month, text in enumerate(["My alpha is #1.", "My alpha is #2.", correction], 1):
        say(graph, text, f"2025-0{month}-01")
    assert re.findall(r"#\d", true_at(graph)) == [value]


@pytest.mark.parametrize("batch", [1, 100])
def test_ended_facts_do_not_crowd_out_the_open_one(memory, batch):
    said = [{"content": f"My alpha is #{n}.", "speaker": "Mia", "at": f"{1970 + n}-01-01"} for n in range(45)]
    assert true_at(told(memory, "g", said, batch)) == 'Mia said: "My alpha is #44."'


def test_of_two_messages_at_one_time_the_later_to_arrive_wins(graph):
    say(graph, "My alpha is #1.", "2025-01-01", id="m9")
    say(graph, "My alpha is #2.", "2025-01-01", id="m10")
    assert "#1" not in true_at(graph)


def test_a_passing_state_does_not_end_a_lasting_one(graph):
    say(graph, "My alpha is #1.", "2025-01-01")
    say(graph, "My alpha stays #2 until 5 March.", "2025-02-01")
    assert re.findall(r"#\d", true_at(graph)) == ["#1"]


def test_a_fact_that_a_deletion_reopens_meets_later_words_without_being_read_again(tmp_path, judge):
    with Memory(tmp_path, embedder=WordEmbedder()) as memory:
        graph = memory.graph("g")
        home = {"subject": "Mia", "relation": "lives in", "cardinality": "single"}
        graph.add_facts([{**home, "object": "alpha #1", "valid_from": "2021-01-01"}])
        graph.add_facts([{**home, "object": "bravo #1", "valid_from": "2022-01-01", "id": "middle"}])
        say(graph, "My alpha is #2.")
    extractor = TableExtractor()
    with Memory(tmp_path, embedder=WordEmbedder(), extractor=extractor) as memory:
        graph = memory.graph("g")
        graph.delete_episode("middle")
        assert ("#1" not in true_at(graph, "2100-01-01"), extractor.batches) == (True, [])


@pytest.mark.parametrize(
    ("asker", "before", "ends"),
    [
        ("Mia", "My alpha is #1.", True),
        ("Bo", "My alpha is #1.", False),
        ("Mia", f"My alpha is {'very ' * 20}good.", False),
        ("Mia", f"My alpha is {'very ' * 20}#1.", True),
        ("Mia", f"Since March 2020 my alpha is {'very ' * 20}#1.", False),
    ],
)
def test_a_reply_or_a_long_sentence_needs_a_surer_verdict_unless_a_figure_changed(graph, asker, before, ends):
    say(graph, before, "2025-01-01")
    say(graph, "Good morning.", "2025-02-01T10:00", speaker=asker)
    say(graph, "My alpha is surely #2.", "2025-02-01T10:01")
    old = graph.facts()[0]
    assert (bool(old.valid_to), old.possibly_outdated) == (ends, not ends)
