"""One suite for `Memory` and for `Client`, which talks to a real server."""

import asyncio
import inspect
import socket
from contextlib import closing

import pytest

from hitherto import (
    Client,
    ConfigurationError,
    Conflict,
    ExtractionFailed,
    Forbidden,
    Graph,
    InvalidInput,
    Memory,
    NotFound,
    Thread,
    Tools,
    Unauthorized,
    Unavailable,
)
from hitherto.client.graph import RemoteGraph
from hitherto.memory import LocalGraph
from support.fakes import TableExtractor, WordEmbedder
from support.graphs import say
from support.replay import at
from support.server import serving

AWKWARD = 'R&D (north) "岑小满" 100% \u2028 ?a=b#c'


@pytest.fixture
def local(tmp_path):
    with Memory(tmp_path, embedder=WordEmbedder(), clock=lambda: at("2026-01-01")) as memory:
        yield memory


@pytest.fixture
def url(local):
    with serving(local) as url:
        yield url


@pytest.fixture(params=["library", "client"])
def memory(request, local):
    if request.param == "library":
        yield local
    else:
        with Client(request.getfixturevalue("url")) as client:
            yield client


@pytest.fixture
def graph(memory):
    graph = memory.graph("mia")
    say(graph, "I live in Leeds. I play the oboe.", "2024-01-01T09:00+02:00", id="first", thread="t")
    say(graph, "I moved to York last month.", at("2025-03-01"), id="second", thread="t")
    return graph


@pytest.mark.parametrize(("ours", "theirs"), [(Memory, Client), (LocalGraph, RemoteGraph)])
def test_every_method_is_there_with_the_same_arguments(ours, theirs):
    for name in (name for name in dir(ours) if not name.startswith("_")):
        assert inspect.signature(getattr(theirs, name)) == inspect.signature(getattr(ours, name)), name


def test_either_passes_for_the_exported_classes(memory):
    graph = memory.graph("g")
    assert isinstance(memory, Memory) and isinstance(graph, Graph) and isinstance(graph.thread("t"), Thread)


def test_both_read_the_same(local, url):
    graph = local.graph("mia")
    say(graph, f"I live in Leeds. I work at {AWKWARD}.", "2024-01-01T09:00+02:00", id="first", thread="t")
    say(graph, "I moved to York last month.", "2025-03-01", thread="t", metadata={"a": [1, None]})
    graph.put_documents([{"name": "a.md", "content": "Refunds take 30 days."}])
    graph.set_procedure("units", "Answer in metric.")
    graph.set_block("user", AWKWARD)
    graph.consolidate()
    graph.wait()
    plain = "documents episodes threads facts entities metadata user_summary observations communities months"
    plain += " procedures blocks decisions ontology status summary_instructions"

    def read(graph):
        thread, times = graph.thread("t"), {"as_of": "2024-06-01T00:00+02:00", "known_at": at("2026-01-02")}
        return [
            *(getattr(graph, name)() for name in plain.split()),
            *(getattr(thread, name)() for name in ("info", "messages", "context", "summary", "window")),
            *(
                graph.search(AWKWARD, scope=scope, explain=True)
                for scope in ("facts", "episodes", "entities")
            ),
            graph.search("home", filters={"threads": ["t"]}, recipe={"methods": ["vector"]}, **times),
            graph.context("Where does Mia live?", max_characters=500),
            graph.facts(**times),
            graph.fact(graph.facts()[0].id),
            graph.episode("first"),
            graph.entity("Mia"),
            graph.history("Mia"),
            graph.check("You live in Leeds.", listener="Mia"),
            list(graph.export()),
        ]

    with Client(url) as client:
        for theirs, ours in zip(read(client.graph("mia")), read(graph), strict=True):
            assert theirs == ours


def test_episodes_and_facts(memory, graph):
    assert graph.add({"order": "A-1", "status": "sent"}, id="json") == "json"
    assert graph.add_facts([{"subject": "Mia", "relation": "age", "object": 31}], wait=False).added == 1
    graph.wait(progress=(left := []).append)
    assert left[-1] == 0 and "31" in [fact.object for fact in graph.facts()]
    assert graph.update_episode("json", {"seen": True}).metadata == {"seen": True}
    page = graph.episodes(limit=1)
    assert graph.episodes(limit=1, after=page.next).episodes[0].id == "second"
    graph.delete_episode("second")
    assert "Leeds" in graph.search("Where does Mia live?").hits[0].text
    assert (graph.retry(), graph.reextract()) == (0, 0)
    assert memory.graph("copy").restore(graph.export()).episodes == 3
    graph.delete()
    assert memory.graphs() == ["copy"]


def test_threads_and_working_memory(graph):
    thread = graph.thread("new")
    assert thread.update({"channel": "voice"}).metadata == {"channel": "voice"}
    added = thread.add_messages([{"content": "Where do I live?", "speaker": "Mia"}], context=True)
    assert "York" in added.context.text and thread.add_messages([{"content": "Hm."}]).context is None
    assert "Done" in Tools(graph).call("edit_block", {"name": "user", "new": "Mia"})
    assert graph.set_block("user", "Mia Holt", limit=10).text == thread.window().blocks[0].text
    graph.delete_block("user")
    thread.delete()
    assert ([info.id for info in graph.threads().threads], graph.blocks()) == (["t"], [])


def test_decisions(graph):
    oboe, york = (next(fact.id for fact in graph.facts() if word in fact.text) for word in ("oboe", "York"))
    assert graph.correct(york, object="Hull", valid_to=None).object == "Hull"
    assert graph.undo(graph.retract(oboe).id).undone_at
    assert (graph.merge("Leeds", into="York").kind, graph.unmerge("Leeds").kind) == ("merge", "merge")
    made = [graph.add_synonym("a", "b"), graph.set_cardinality("b", "single"), graph.set_volatile("b")]
    assert {decision.id for decision in made} < {decision.id for decision in graph.decisions()}


def test_what_steers_a_graph_and_a_project(memory, graph):
    for owner in (memory, graph):
        owner.set_ontology({"instructions": AWKWARD})
        owner.set_summary_instructions({"diet": AWKWARD})
        assert (owner.ontology().instructions, owner.summary_instructions()) == (AWKWARD, {"diet": AWKWARD})
    assert graph.update({"plan": "Pro"}) == graph.metadata() == {"plan": "Pro"}
    assert graph.put_documents([{"name": "a.md", "content": "Refunds take 30 days."}]).ids
    assert graph.consolidate(older_than_days=1) == graph.months()
    assert graph.set_procedure("a/b & c", "Answer in metric.").text == "Answer in metric."
    graph.end_procedure("a/b & c")
    assert graph.procedures() == []
    assert [memory.set_template("short", "%{facts}")] == memory.templates() == [memory.template("short")]
    memory.delete_template("short")
    assert (memory.templates(), memory.set_retention(1.5), memory.retention()) == ([], 0, 1.5)
    assert memory.audit(graph="mia", limit=1) and memory.health().status == "ok"


@pytest.mark.parametrize("id", ["...", ".a", "a:b@c"])
def test_any_id_stays_an_id(memory, id):
    graph = memory.graph(id)
    graph.thread(id).add_messages([{"id": id, "content": "Hello."}])
    graph.delete_episode(id)
    assert (memory.graphs(), graph.thread(id).info().id) == ([id], id)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda g: g.add("Other.", id="first"), Conflict, "already an episode"),
        (lambda g: g.add("Hi.", at="yesterday"), InvalidInput, "^at: must be an ISO 8601 time"),
        (lambda g: g.search("x", limti=3), InvalidInput, "^limti: is not known"),
        (lambda g: g.search("x", limit=None), InvalidInput, "^limit: input should be"),
        (lambda g: g.context("x", limit=3), InvalidInput, "^limit: is not known"),
        (lambda g: g.thread("t").context(scope="facts"), InvalidInput, "^scope: is not known"),
        (lambda g: g.add("Hi.", spaeker="Mia"), InvalidInput, "^spaeker: is not known"),
        (lambda g: g.add("Hi.", kind=None), InvalidInput, "^kind: input should be"),
        (lambda g: g.correct("id", subject="Noor"), InvalidInput, "^subject: is not known"),
        (lambda g: g.search("x", graphs=["nobody"]), NotFound, "no graph 'nobody'"),
        (lambda g: g.delete_episode(""), NotFound, "no episode ''"),
        (lambda g: g.delete_episode("../../mia"), NotFound, "no episode"),
        (lambda g: g.delete_episode(".."), NotFound, "no episode"),
        (lambda g: g.add("Hi.", id=".."), InvalidInput, "^id: must be"),
        (lambda g: g.thread("a/b"), InvalidInput, "^thread: must be"),
        (lambda g: g.history("nobody"), NotFound, "nobody"),
        (lambda g: g.restore(["{}"]), InvalidInput, "not an export"),
    ],
)
def test_errors(graph, call, error, message):
    with pytest.raises(error, match=message):
        call(graph)
    assert graph.status().episodes == 2


def test_a_missing_graph_shows_before_an_export_is_read(memory):
    with pytest.raises(NotFound):
        memory.graph("nobody").export()


def test_async_callers_keep_their_loop(graph):
    async def main():
        searching = asyncio.ensure_future(asyncio.to_thread(graph.search, "Where does Mia live?"))
        turns = 0
        while not searching.done():
            turns += 1
            await asyncio.sleep(0)
        return turns, searching.result()

    turns, found = asyncio.run(main())
    assert turns > 1 and "York" in found.hits[0].text


def test_keys(local, url, monkeypatch):
    with Client(url) as keyless:
        admin = keyless.create_key("admin")
        with pytest.raises(Unauthorized, match="reads HITHERTO_KEY"):
            keyless.graphs()
    monkeypatch.setenv("HITHERTO_KEY", admin.secret)
    with Client(url) as client, Client(url, (key := client.create_key("reader")).secret) as reader:
        with pytest.raises(Forbidden):
            reader.graph("g").add("Hello.")
        assert client.revoke_key(key.id) == client.keys()[-1]
        with pytest.raises(Unauthorized):
            reader.graphs()


def test_a_failed_episode_is_raised(tmp_path):
    extractor = TableExtractor()
    extractor.before = lambda batch: 1 / 0
    with (
        serving(Memory(tmp_path, embedder=WordEmbedder(), extractor=extractor)) as url,
        Client(url) as client,
    ):
        client.graph("g").add("Hello.", wait=False)
        with pytest.raises(ExtractionFailed, match="ZeroDivisionError"):
            client.graph("g").wait()


def test_a_server_that_is_not_there_or_not_ours(url):
    with closing(socket.socket()) as unused:
        unused.bind(("127.0.0.1", 0))
        with Client(f"http://127.0.0.1:{unused.getsockname()[1]}") as client:
            assert client.health().status == "degraded"
            with pytest.raises(Unavailable, match="cannot reach"):
                client.graphs()
    with Client(url) as client, pytest.raises(ConfigurationError, match="does not answer as a Hitherto"):
        client._connection.request(list[str], "GET", "/docs")


@pytest.mark.parametrize("url", ["localhost:8420", "ftp://127.0.0.1", "http://me:secret@127.0.0.1"])
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(ConfigurationError, match="must look like") as raised:
        Client(url)
    assert "secret" not in str(raised.value)
