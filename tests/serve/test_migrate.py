import pytest

from hitherto import Memory
from support.bolt import PASSWORD, USER, fresh, need_stand_in, stand_in
from support.graphs import exported, say
from support.stored import comparable

ONTOLOGY = {"instructions": "Note where people live."}


@pytest.fixture
def name(memory):
    """Of a graph in the data folder."""
    graph = memory.graph(fresh())
    say(graph, "I live in Leeds.", "2020-01-01")
    say(graph, "I moved to York.", "2023-01-01")
    return graph.name


def held(memory, name):
    graph = memory.graph(name)
    return exported(graph), comparable(graph.search("Where does Mia live?").hits)


def test_the_data_folder_is_copied_once(hitherto, memory, name, tmp_path, embedder, clock, monkeypatch):
    memory.set_ontology(ONTOLOGY)
    monkeypatch.setenv("HITHERTO_STORE", "not the store that is meant")
    first = hitherto("migrate", "--to", tmp_path / "copy", "--json").json
    monkeypatch.delenv("HITHERTO_STORE")
    [copied] = first["copied"]
    assert (copied["project"], copied["graph"], first["unchanged"]) == ("default", name, [])
    assert copied["records"] > 10
    with Memory(tmp_path / "copy", embedder=embedder, clock=clock) as copy:
        assert held(copy, name) == held(memory, name)
        assert copy.ontology() == memory.ontology()
    again = hitherto("migrate", "--from", tmp_path / "copy")
    assert (again.code, again.out) == (0, "Copied 0 graphs (0 records); 1 already there.\n")


def test_a_graph_that_differs_is_not_overwritten(hitherto, memory, name, tmp_path):
    hitherto("migrate", "--to", tmp_path / "copy")
    say(memory.graph(name), "I speak Welsh.")
    before = held(memory, name)
    run = hitherto("migrate", "--from", tmp_path / "copy")
    assert (run.code, "has a different graph" in run.err) == (1, True)
    assert held(memory, name) == before


def test_a_targets_own_settings_are_not_overwritten(hitherto, memory, tmp_path, embedder):
    memory.set_ontology(ONTOLOGY)
    with Memory(tmp_path / "used", embedder=embedder) as used:
        used.set_ontology({"instructions": "Note what people buy."})
    assert "settings or an audit log of its own" in hitherto("migrate", "--to", tmp_path / "used").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "two different stores"),
        (["--from", "data", "--to", "./data/../data"], "two different stores"),
        (["--from", "misspelt", "--to", "new"], "there is no store in"),
        (["--to", "mysql://me:hush@127.0.0.1"], "must be a postgresql:// or bolt:// URL"),
        (["--to", "bolt:/me:hush@127.0.0.1"], "must look like bolt://"),
    ],
)
def test_a_mistake_makes_no_store(hitherto, memory, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    run = hitherto("migrate", *arguments)
    assert run.code == 1
    assert message in run.err
    assert "hush" not in run.err
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


@pytest.mark.full
def test_to_memgraph_and_back(hitherto, memory, name, tmp_path, embedder, clock, monkeypatch):
    need_stand_in()
    monkeypatch.setenv("HITHERTO_STORE_USER", USER)
    monkeypatch.setenv("HITHERTO_STORE_PASSWORD", PASSWORD)
    # The command copies a whole store, so it cannot share a server with other tests.
    with stand_in() as url:
        address = f"bolt://{url.rpartition('@')[2]}"
        assert hitherto("migrate", "--to", address).out.startswith("Copied 1 graph (")
        with Memory(store=address, embedder=embedder, clock=clock) as remote:
            assert held(remote, name) == held(memory, name)
            say(remote.graph(name), "I moved to Hull.", "2025-01-01")
            expected = held(remote, name)
        assert hitherto("migrate", "--from", address, "--to", tmp_path / "back").code == 0
    with Memory(tmp_path / "back", embedder=embedder, clock=clock) as back:
        assert held(back, name) == expected
        assert [hit["object"] for hit in expected[1]] == ["Hull"]


@pytest.mark.full
def test_to_postgres_and_back(hitherto, memory, name, tmp_path, embedder, clock, postgres_url):
    memory.set_ontology(ONTOLOGY)
    assert hitherto("migrate", "--to", postgres_url).out.startswith("Copied 1 graph (")
    assert hitherto("migrate", "--to", postgres_url).out == "Copied 0 graphs (0 records); 1 already there.\n"
    with Memory(store=postgres_url, embedder=embedder, clock=clock) as remote:
        assert (held(remote, name), remote.ontology()) == (held(memory, name), memory.ontology())
        say(remote.graph(name), "I moved to Hull.", "2025-01-01")
        expected = held(remote, name)
    assert hitherto("migrate", "--from", postgres_url, "--to", tmp_path / "back").code == 0
    with Memory(tmp_path / "back", embedder=embedder, clock=clock) as back:
        assert held(back, name) == expected
