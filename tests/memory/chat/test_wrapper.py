"""The real `openai` and `anthropic` packages, wrapped, against a scripted server."""

import asyncio
import gc
import json
import threading
import time
from copy import deepcopy
from types import SimpleNamespace

import anthropic
import openai
import pytest

from hitherto import Client, InvalidInput, Memory
from hitherto.chat import state
from hitherto.chat.turn import Turn
from support.chat_server import REPLY, ChatServer, completion
from support.fakes import TableExtractor, WordEmbedder
from support.server import serving

QUESTION = "Where does Mia live?"
ASKED = [{"role": "user", "content": QUESTION}]
TURN = [("user", QUESTION), ("assistant", REPLY)]
HOME = {"subject": "Mia", "relation": "lives in", "object": "Leeds"}
APIS = {
    "chat": (lambda client: client.chat.completions, {"model": "m", "messages": ASKED}),
    "responses": (lambda client: client.responses, {"model": "m", "input": QUESTION}),
    "anthropic": (lambda client: client.messages, {"model": "m", "messages": ASKED, "max_tokens": 9}),
}


@pytest.fixture(scope="module")
def shared_server():
    with ChatServer() as server:
        server.openai = openai.OpenAI(base_url=f"{server.url}/v1", api_key="k", max_retries=0)
        server.anthropic = anthropic.Anthropic(base_url=server.url, api_key="k", max_retries=0)
        yield server


@pytest.fixture
def server(shared_server):
    shared_server.bodies.clear()
    shared_server.go_on.set()
    return shared_server


@pytest.fixture
def mia(memory):
    graph = memory.graph("mia")
    graph.add_facts([HOME])
    return graph


def said(graph):
    graph.wait()
    return [(e.role, e.content) for e in graph.episodes().episodes if e.kind == "message"]


def ask(client, messages=ASKED, **options):
    return client.chat.completions.create(model="m", messages=messages, **options)


def assert_remembered(server, graph, calls):
    assert len(server.bodies) == calls
    for body in map(json.dumps, server.bodies):
        assert body.index(QUESTION) < body.index("Leeds") and body.count("<hitherto_memory>") == 1
    assert said(graph) == TURN * calls


@pytest.mark.parametrize("api", APIS)
def test_every_way_to_call(server, mia, api):
    resource, request = APIS[api]
    client = server.anthropic if api == "anthropic" else server.openai
    calls = (resource(mia.wrap(client, thread=f"t{n}", timeout=60)) for n in range(4))
    assert REPLY in next(calls).create(**request).model_dump_json()
    assert list(next(calls).create(**request, stream=True))
    with next(calls).stream(**request) as stream:
        stream.until_done()
    assert next(calls).with_raw_response.create(**request).parse().id
    assert_remembered(server, mia, 4)


@pytest.mark.parametrize("api", APIS)
def test_async(server, mia, api):
    resource, request = APIS[api]
    kind, path = (anthropic.AsyncAnthropic, "") if api == "anthropic" else (openai.AsyncOpenAI, "/v1")

    async def main():
        async with kind(base_url=server.url + path, api_key="k") as client:
            calls = (resource(mia.wrap(client, thread=f"t{n}", timeout=60)) for n in range(2))
            assert REPLY in (await next(calls).create(**request)).model_dump_json()
            assert [event async for event in await next(calls).create(**request, stream=True)]

    asyncio.run(main())
    assert_remembered(server, mia, 2)


def test_a_tool_loop_keeps_its_prefix_and_is_stored_once(server, mia):
    call = {"id": "1", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    server.script.append((200, completion({"role": "assistant", "content": None, "tool_calls": [call]})))
    client, history = mia.wrap(server.openai, timeout=60), [{"role": "system", "content": "Rules"}, *ASKED]
    history.append(ask(client, history).choices[0].message)
    history.append({"role": "tool", "tool_call_id": "1", "content": "I live in Rome."})
    mia.add_facts([HOME | {"object": "York"}])
    history += [ask(client, iter(history)).choices[0].message, {"role": "user", "content": "Sure?"}]
    before = deepcopy(history)
    ask(client, history)

    first, second, third = (body["messages"] for body in server.bodies)
    assert history == before and second[:2] == first and second[2]["tool_calls"] == [call]
    assert third[:2] == history[:2] and "York" in third[-1]["content"]
    assert QUESTION not in third[-1]["content"]
    assert said(mia) == [TURN[0], ("tool", "I live in Rome."), TURN[1], ("user", "Sure?"), TURN[1]]
    assert len(mia.threads().threads) == 1


def test_anthropics_cache_ends_before_the_block(server, mia):
    marker = {"type": "ephemeral"}
    mia.wrap(server.anthropic, timeout=60).messages.create(**APIS["anthropic"][1], cache_control=marker)
    words, block = server.bodies[0]["messages"][0]["content"]
    assert words["cache_control"] == marker
    assert "cache_control" not in block | server.bodies[0]


def test_a_chain_of_responses_is_one_thread(server, mia):
    responses = mia.wrap(server.openai, speaker="Mia").responses
    first = responses.create(model="m", input="One.")
    responses.create(model="m", input="Elsewhere.")
    responses.create(model="m", input="Two.", previous_response_id=first.id)
    mia.wait()
    spoken = [episode for episode in mia.episodes().episodes if episode.speaker == "Mia"]
    assert spoken[0].thread == spoken[2].thread != spoken[1].thread


def test_each_wrapper_has_its_own_graph_and_the_client_has_none(server, memory, mia, caplog):
    ask(server.openai)
    ask(memory.graph("new").wrap(mia.wrap(server.openai), timeout=60).with_options(timeout=60))
    assert [body["messages"] for body in server.bodies] == [ASKED, ASKED]
    assert (said(mia), said(memory.graph("new")), caplog.text) == ([], TURN, "")
    ask(memory.graph("newer").wrap(server.openai, context={"graphs": ["mia"]}, timeout=60))
    assert "Leeds" in str(server.bodies[-1])


def test_an_error_stores_nothing_and_a_dropped_stream_what_came(server, mia):
    client = mia.wrap(server.openai)
    server.script.append((429, {"error": {"message": "slow"}}))
    with pytest.raises(openai.RateLimitError):
        ask(client)
    assert said(mia) == []
    server.go_on.clear()
    with ask(client, stream=True) as stream:
        next(stream)
    del stream
    gc.collect()
    assert said(mia) == [TURN[0], ("assistant", "Très")]


def test_a_slow_memory_is_left_out(server, mia, memory, monkeypatch, caplog):
    go_on = threading.Event()
    monkeypatch.setattr(memory._components.retriever, "context", lambda *_: go_on.wait(60))
    assert ask(mia.wrap(server.openai, timeout=0.01)).choices[0].message.content == REPLY
    go_on.set()
    assert server.bodies[0]["messages"] == ASKED and "did not answer within 0.01 s" in caplog.text
    assert said(mia) == TURN


@pytest.fixture
def writable(memory, mia, monkeypatch):
    """The store takes no write until this is set."""
    event, write = threading.Event(), memory._components.store.write
    monkeypatch.setattr(memory._components.store, "write", lambda *args: event.wait(60) and write(*args))
    yield event
    event.set()


def test_a_turn_that_is_stuck_does_not_hold_up_the_next(server, mia, writable, monkeypatch):
    client = mia.wrap(server.openai, timeout=600)
    ask(client)
    monkeypatch.setattr(state, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 200))
    ask(client)
    assert "Leeds" in str(server.bodies[1]) and mia.status().episodes == 1


@pytest.mark.parametrize("whole", [True, False])
def test_a_waiting_turn_does_not_undo_a_deletion(server, memory, mia, whole, monkeypatch):
    go_on, store = threading.Event(), Turn._store
    monkeypatch.setattr(Turn, "_store", lambda *args: go_on.wait(60) and store(*args))
    mia.thread("t").update()
    ask(mia.wrap(server.openai, thread="t"))
    threading.Timer(0.1, go_on.set).start()
    (mia if whole else mia.thread("t")).delete()
    memory._components.chats.close()
    assert memory.graphs() == [] if whole else said(mia) == []


def test_on_a_server_that_then_goes_down(server, memory, mia, caplog):
    with serving(memory) as url:
        remote = Client(url)
        client = remote.graph("mia").wrap(server.openai, timeout=60)
        ask(client)
        assert_remembered(server, remote.graph("mia"), 1)
    assert remote.chat_failures() == {"recall": 0, "store": 0}
    assert ask(client).choices[0].message.content == REPLY
    remote.close()
    assert remote.chat_failures() == {"recall": 1, "store": 1}
    assert "without its memory" in caplog.text and "was not stored" in caplog.text


def test_closing_stores_the_last_turn(server, tmp_path):
    parts = {"embedder": WordEmbedder(), "extractor": TableExtractor()}
    with Memory(tmp_path, **parts) as memory:
        ask(memory.graph("g").wrap(server.openai))
    with Memory(tmp_path, **parts) as memory:
        assert said(memory.graph("g")) == TURN


def test_a_mistake_shows_at_once(server, graph):
    for options in ({"thread": ""}, {"timeout": 0}, {"context": {"max_chars": 1}}):
        with pytest.raises(InvalidInput, match=next(iter(options))):
            graph.wrap(server.openai, **options)
    for client in (object(), server.openai.chat):
        with pytest.raises(InvalidInput, match="client"):
            graph.wrap(client)
