"""Export, import and backup."""

import json
import threading

import pytest

from hitherto import Conflict, InvalidInput, Memory, Unavailable
from support.bolt import real_url
from support.fakes import TableExtractor, WordEmbedder
from support.graphs import exported, say
from support.stories import story

AWKWARD = 'Line\u2028two\x85, "quoted" 岑小满 🙂\r\n'


@pytest.fixture
def lines(tmp_path, clock):
    """The export of a graph with an ending, a decision, metadata and an unread episode."""
    with Memory(tmp_path / "source", embedder=WordEmbedder(), clock=clock) as memory:
        graph = memory.graph("mia")
        say(graph, "I live in Leeds. I play the oboe.", "2024-01-01T09:00+02:00", thread="t")
        say(graph, "I moved to York last month.", "2025-03-01", metadata={"nested": {"list": [1, None]}})
        say(graph, AWKWARD)
        graph.retract(next(fact.id for fact in graph.facts() if "oboe" in fact.text))
    with Memory(tmp_path / "source", embedder=WordEmbedder(), clock=clock, workers=0) as memory:
        say(memory.graph("mia"), "I own a kayak.", wait=False)
        return list(memory.graph("mia").export())


def test_a_graph_comes_back_whole_with_no_model_call(replica, lines):
    embedder, extractor = WordEmbedder(), TableExtractor()
    graph = replica(embedder=embedder, extractor=extractor).graph("mia")
    status = graph.restore(lines)
    assert (embedder.embedded, extractor.batches) == ([], [])
    assert (status.episodes, status.pending, status.ended) == (4, 1, 2)
    assert sorted(graph.export()) == sorted(lines)
    assert "York" in graph.search("Where does Mia live?").hits[0].text
    assert "Leeds" in graph.search("Where does Mia live?", as_of="2024-06-01").hits[0].text


def test_every_kind_of_summary_comes_back(memory, graph):
    graph.add_episodes(story())
    graph.consolidate()
    graph.wait()
    assert len({digest["kind"] for digest in exported(graph, "digest")}) >= 6
    memory.graph("copy").restore(graph.export())
    assert exported(memory.graph("copy"))[1:] == exported(graph)[1:]


def test_an_imported_graph_goes_on_as_the_original_would(replica, lines):
    graph = replica().graph("renamed")
    graph.restore(lines)
    say(graph, "I sold the kayak.", "2026-02-01")
    assert any("kayak" in fact.text and fact.valid_to for fact in graph.facts())


def test_an_import_never_overwrites(replica, lines):
    graph = replica().graph("mia")
    say(graph, "I keep geese.")
    before = list(graph.export())
    with pytest.raises(Conflict, match="already a graph 'mia'"):
        graph.restore(lines)
    assert list(graph.export()) == before


def edited(lines, kind, **changes):
    index = next(n for n, line in enumerate(lines) if json.loads(line)["record"] == kind)
    return [*lines[:index], json.dumps(json.loads(lines[index]) | changes), *lines[index + 1 :]]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda lines: [], "not an export"),
        (lambda lines: lines[1:], "not an export"),
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: [*lines[:5], lines[5][:20]], "line 6: is not JSON"),
        (lambda lines: [*lines, "[]"], "is not a JSON object"),
        (lambda lines: edited(lines, "graph", format=3), "format 3.*upgrade Hitherto"),
        (lambda lines: edited(lines, "episode", record="poem"), "line 2: record: is not a known kind"),
        (lambda lines: edited(lines, "episode", colour=1), "line 2: 'colour': is not known"),
        (lambda lines: edited(lines, "episode", at="2024-01-01T00:00"), "line 2: at: must have a time zone"),
        (lambda lines: edited(lines, "episode", content=None), "line 2: content"),
        (lambda lines: edited(lines, "episode", sequence=10**30), "sequence: is out of range"),
        (lambda lines: edited(lines, "episode", id="a/b"), "line 2: id: must be"),
        (lambda lines: edited(lines, "fact", valid_from="0001-01-01T00:00+10:00"), "out of range"),
        (lambda lines: edited(lines, "digest", sentences=[{"words": "x"}]), "text: field required"),
        (lambda lines: edited(lines, "note", id="block/user"), "name: field required"),
        (lambda lines: edited(lines, "note", id="usage", value={"calls": "many"}), "calls: input should"),
        (lambda lines: edited(lines, "claim", episode="nowhere"), "refers to episode 'nowhere'"),
        (lambda lines: edited(lines, "vector", data="AAAA"), "not as long"),
    ],
)
def test_a_spoilt_export_is_refused_and_leaves_nothing(memory, lines, spoil, message):
    with pytest.raises(InvalidInput, match=message):
        memory.graph("mia").restore(spoil(lines))
    assert memory.graphs() == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_commands_carry_a_graph_through_a_file(hitherto, lines, tmp_path, encoding):
    (tmp_path / "in.jsonl").write_text("".join(lines), encoding, newline="\r\n")
    assert hitherto("import", tmp_path / "in.jsonl", "--json").json["episodes"] == 4
    assert hitherto("export", "-g", "mia", "-o", tmp_path / "out.jsonl").code == 0
    assert (tmp_path / "out.jsonl").read_bytes().decode() == "".join(lines)
    assert "already a graph" in hitherto("import", tmp_path / "in.jsonl").err


def test_a_failed_export_keeps_the_file_that_was_there(hitherto, tmp_path):
    (tmp_path / "out.jsonl").write_text("precious")
    hitherto("retention", "--forever")
    assert "no graph 'nobody'" in hitherto("export", "-g", "nobody", "-o", tmp_path / "out.jsonl").err
    assert (tmp_path / "out.jsonl").read_text() == "precious"


def test_a_backup_taken_during_writes_holds_whole_batches(replica, where, tmp_path):
    memory, stop = replica(extractor=TableExtractor()), threading.Event()

    def add(batch):
        memory.graph("g").add_episodes({"content": f"Mia | likes | thing {batch}.{n}"} for n in range(5))

    def keep_adding():
        for batch in range(1, 200):
            if not stop.is_set():
                add(batch)

    add(0)
    if where.get("store", "").startswith("bolt") and not real_url():
        stop.set()  # the stand-in has no snapshots to read from
    writer = threading.Thread(target=keep_adding)
    writer.start()
    try:
        for n in range(3):
            replica().backup(tmp_path / f"backup{n}")
    finally:
        stop.set()
        writer.join()
    for n in range(3):
        assert [file.name for file in (tmp_path / f"backup{n}").iterdir()] == ["hitherto.db"]
        models = {"embedder": WordEmbedder(), "extractor": TableExtractor()}
        with Memory(tmp_path / f"backup{n}", project=where.get("project"), **models) as restored:
            restored.graph("g").wait()
            status = restored.graph("g").status()
            assert status.episodes % 5 == 0 and status.facts == status.episodes >= 5


def test_a_backup_never_overwrites_a_store(hitherto, tmp_path):
    hitherto("retention", "--forever")
    assert hitherto("backup", tmp_path / "copy").code == 0
    assert "already holds a store" in hitherto("backup", tmp_path / "copy").err


def test_an_outage_does_not_follow_a_graph_to_its_copy(replica):
    def refuse(batch):
        raise Unavailable("the model is away")

    away = TableExtractor()
    original = replica(extractor=away).graph("g")
    original.add("Mia | likes | figs")
    away.before = refuse
    with pytest.raises(Unavailable):
        original.add("Mia | likes | quince")
    copy = replica(extractor=TableExtractor()).graph("copy")
    copy.restore(original.export())
    copy.wait()
    assert copy.status().facts == 2


def test_an_export_goes_through_a_link_and_a_dash_is_standard_output(hitherto, lines, tmp_path):
    (tmp_path / "in.jsonl").write_text("".join(lines), "utf-8")
    hitherto("import", tmp_path / "in.jsonl")
    (tmp_path / "real").write_text("old")
    (tmp_path / "link").symlink_to(tmp_path / "real")
    hitherto("export", "-g", "mia", "-o", tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text("utf-8") == hitherto("export", "-g", "mia", "-o", "-").out != "old"


def test_a_backup_is_not_taken_of_another_store_than_the_one_in_use(hitherto, tmp_path, monkeypatch):
    monkeypatch.setenv("HITHERTO_URL", "http://127.0.0.1:1")  # never called
    assert "beside the server" in hitherto("backup", tmp_path / "copy").err
    assert not (tmp_path / "copy").exists()
