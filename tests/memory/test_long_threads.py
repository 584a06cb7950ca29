"""A turn in a long thread reads no more than one in a shorter thread."""

import random
import threading
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from hitherto import Memory
from hitherto.graph.stores.sqlite.tables import SqliteReader
from hitherto.recent_values import RecentValues
from hitherto.retrieval.context import companions
from support.chat_server import ChatServer
from support.fakes import TableExtractor, WordEmbedder
from support.server import client_of

# The shorter already fills every bounded read, such as that of the latest 200 episodes.
SHORT, LONG = 400, 1600
TOWNS = ("Leeds", "York", "Bath")
START = datetime(2025, 1, 1, tzinfo=UTC)


def open_memory(folder, **settings):
    return Memory(folder, embedder=WordEmbedder(), extractor=TableExtractor(batch_size=100), **settings)


def said(number):
    """Each fourth message is another move, so the thread's facts have a long history too."""
    text = (
        f"Ana | lives in | {TOWNS[number // 4 % 3]} | single" if number % 4 == 0 else "The garden is quiet."
    )
    role = ("user", "assistant")[number % 2]
    return {"role": role, "content": text, "at": START + timedelta(hours=number)}


@contextmanager
def counting():
    """The rows that are returned, and the steps that SQLite takes to find them, which show a scan."""
    counts, select = Counter(), SqliteReader._select

    def reading(self, kind, *arguments):
        if threading.current_thread().name == "hitherto-maintenance":
            return select(self, kind, *arguments)
        self._connection.set_progress_handler(lambda: counts.update(steps=20), 20)
        rows = select(self, kind, *arguments)
        self._connection.set_progress_handler(None, 0)
        counts["rows"] += len(rows)
        return rows

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SqliteReader, "_select", reading)
        yield counts


def assert_flat(call):
    """The first call for each thread may load an index, and is not counted."""
    costs = []
    for length in (SHORT, LONG):
        call(length, 0)
        with counting() as counts:
            call(length, 1)
        costs.append(counts)
    short, long = costs
    assert all(0 < long[name] <= 1.5 * short[name] for name in ("rows", "steps")), costs


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    with open_memory(folder) as memory:
        for length in (SHORT, LONG):
            graph = memory.graph(f"ana-{length}")
            for start in range(0, length, SHORT):
                messages = [said(number) | {"id": f"m{number}"} for number in range(start, start + SHORT)]
                graph.thread(f"t{length}").add_messages(messages)
            graph.wait()
    return folder


@pytest.fixture(scope="module")
def threads(folder):
    with open_memory(folder) as memory:
        yield {length: memory.graph(f"ana-{length}").thread(f"t{length}") for length in (SHORT, LONG)}


@pytest.fixture(scope="module")
def site(folder):
    """It has no workers, whose reads would be counted too."""
    with ChatServer() as model:
        memory = open_memory(folder, workers=0, chat_url=f"{model.url}/v1", chat_memory_seconds=60)
        with client_of(memory) as api:
            yield SimpleNamespace(api=api, memory=memory)


@pytest.mark.full
def test_a_block(threads):
    def ask(length, _):
        assert "Ana lives in" in threads[length].context(query="Where has Ana lived? Leeds?").text
        assert threads[length].context().text

    assert_flat(ask)


@pytest.mark.full
def test_a_message_that_comes_with_its_history_and_is_read_and_summed_up(threads):
    """It states no fact. An entity's summary reads up to a limit that these threads do not both reach."""

    def add(length, turn):
        history = [said(number) for number in range(length - 20, length)]
        new = [said(length + 1 + 2 * number) for number in range(turn + 1)]
        assert threads[length].add_messages([*history, *new]).added == 1

    assert_flat(add)


@pytest.mark.full
def test_the_window_after_a_new_message(threads):
    def look(length, turn):
        threads[length].add_messages([said(length + 9 + 2 * turn)])
        assert threads[length].window(max_tokens=200).folded > length - 30

    assert_flat(look)


@pytest.mark.full
def test_a_turn_through_the_proxy(site):
    def chat(length, turn):
        asked = [
            {"role": "user", "content": text} for text in ("Hello.", "And York?", "Why Bath?")[: turn + 2]
        ]
        path, thread = f"/v1/graphs/ana-{length}/chat/completions", {"Hitherto-Thread": f"t{length}"}
        site.api.post(path, json={"model": "m", "messages": asked}, headers=thread).raise_for_status()
        site.memory._components.chats.close()  # waits for the turn to be stored

    assert_flat(chat)
    assert site.memory.chat_failures() == {"recall": 0, "store": 0}


@pytest.mark.full
def test_a_turn_through_zeps_routes(site):
    for length in (SHORT, LONG):
        site.api.post("/api/v2/users", json={"user_id": f"ana-{length}"}).raise_for_status()
        site.api.post("/api/v2/threads", json={"user_id": f"ana-{length}", "thread_id": f"t{length}"})

    def chat(length, turn):
        path, message = f"/api/v2/threads/t{length}", {"role": "user", "content": f"Is Leeds far? {turn}"}
        site.api.post(f"{path}/messages", json={"messages": [message]}).raise_for_status()
        assert "Leeds" in site.api.get(f"{path}/context").json()["context"]
        latest = site.api.get(f"{path}/messages", params={"lastn": 6}).json()
        assert latest["messages"][-1]["content"] == message["content"] and latest["total_count"] > length

    assert_flat(chat)


def test_a_window_that_resumes_is_the_one_that_a_replay_gives(tmp_path):
    chance, ids = random.Random(0), []
    with open_memory(tmp_path, workers=0) as memory:
        graph, components = memory.graph("g"), memory._components
        for step in range(120):
            id = f"m{step}"
            if step % 10 == 9:
                graph.delete_episode(id := ids.pop(chance.choice([0, len(ids) // 2, -1])), wait=False)
            if step % 20 != 9:  # so half of the deleted ids are used again at once
                text = "word " * chance.choice([1, 3, 8, 20, 60])
                graph.thread(chance.choice("tttu") if step else "t").add_messages(
                    [{"id": id, "content": text}], wait=False
                )
                ids.append(id)
            resumed, starts = graph.thread("t").window(max_tokens=100), components.window_starts
            components.window_starts = RecentValues(1, 1)
            assert resumed == graph.thread("t").window(max_tokens=100), step
            components.window_starts = starts
        assert resumed.folded > 50


def test_looking_a_successor_up_gives_the_block_that_the_timeline_does(tmp_path, monkeypatch):
    """Some moves share a moment, some have an end of their own, and they arrive in any order."""
    chance = random.Random(0)
    with open_memory(tmp_path) as memory:
        graph, days = memory.graph("g"), [START + timedelta(days=day) for day in range(15)]
        graph.add_facts(
            {"subject": "Ana", "relation": "lives in", "object": chance.choice(TOWNS), "valid_from": day}
            | ({"valid_to": day + timedelta(days=1)} if chance.random() < 0.2 else {})
            for day in chance.choices(days, k=20)
        )

        def blocks():
            return [
                graph.context(f"Ana in {town}", as_of=day).text for day in days[2::3] for town in TOWNS[:2]
            ]

        looked_up = blocks()
        monkeypatch.setattr(companions, "_only_successor", lambda *_: None)
        assert looked_up == blocks() and all("<ended_facts>" in block for block in looked_up[-2:])
