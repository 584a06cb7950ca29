import io
import json

import pytest

from hitherto import InvalidInput, Memory
from hitherto.files.reading import Options
from hitherto.serve.files import read_files, storing
from support.fakes import TableExtractor, WordEmbedder
from support.graphs import exported, true_at


@pytest.fixture
def ingest(graph, write):
    def ingest(name, content):
        return storing.store_entries(graph, read_files([str(write(name, content))], Options())[0])

    return ingest


@pytest.mark.parametrize(
    ("name", "start", "more"),
    [
        ("a.csv", "at,text\n2025-03-04,ok\n2025-03-04,fine\n", "2025-03-04,ok\n"),
        ("a.jsonl", '{"content": "ok"}\n{"content": "fine"}\n', '{"content": "ok"}\n'),
        ("a.md", "# Notes\n\nOne.\n\nTwo.\n", "\nThree.\n"),
        ("a.md", "One.\n\n- tea\n- milk\n", "- bread\n"),
    ],
)
def test_a_file_that_grew_adds_only_what_is_new(ingest, name, start, more):
    assert ingest(name, start) == 2
    assert ingest(name, start + more) == 1
    assert ingest(f"copy of {name}", (start + more).replace("\n", "\r\n").encode("utf-16")) == 0


def test_a_log_with_no_blank_lines_stores_each_line_once(ingest, graph):
    lines = [f"Entry {number}: {'word ' * 100}end." for number in range(20)]
    for length in (1, 3, 4, 12, 20, 20):
        ingest("log.txt", "\n".join(lines[:length]))
    stored = [line for episode in exported(graph, "episode") for line in episode["content"].split("\n")]
    assert sorted(stored) == sorted(lines)


@pytest.mark.parametrize("day", ["", "2025-03-04"])
def test_rows_with_no_time_between_them_count_in_the_files_order(ingest, graph, day):
    towns = ["Leeds", "York", "Bath", "Derby", "Oslo", "Porto"]
    ingest("a.csv", "at,speaker,text\n" + "".join(f"{day},Mia,I live in {town}.\n" for town in towns))
    graph.wait()
    assert true_at(graph, "2200-01-01") == "Mia lives in Porto."


def test_an_id_that_is_taken_stops_every_batch(ingest, graph, monkeypatch):
    monkeypatch.setattr(storing, "MAX_BATCH_SIZE", 2)
    graph.add("Something else", id="5")
    with pytest.raises(
        InvalidInput, match=r"a.csv, line 7: the id 5 has other content in test: --column id="
    ):
        ingest("a.csv", "id,text\n" + "".join(f"{n},row {n}\n" for n in range(6)))
    assert graph.status().episodes == 1


def test_the_command_reads_folders_and_standard_input(hitherto, write, monkeypatch):
    write("chats/a.jsonl", json.dumps({"content": "I live in Leeds.", "at": "2024-01-10"}))
    write(".hidden/b.md", "Secret.")
    write("photo.png", b"\x89PNG\0")
    folder = write("notes.csv", "date;text\n03/04/2025 23:30;I moved to York.").parent
    refused = hitherto("ingest", folder)
    assert refused.code and "notes.csv, line 2" in refused.err and "--date-order" in refused.err
    assert "there is no store" in hitherto("status").err

    options = ("--date-order", "dmy", "--timezone", "Europe/London", "--speaker", "Mia")
    run = hitherto("ingest", folder, *options)
    assert "Added 2 episodes" in run.out and "photo.png" in run.err
    (hit,) = hitherto("search", "Where does Mia live?", "--json").json["hits"]
    assert hit["object"] == "York" and hit["valid_from"].startswith("2025-04-03T22:30")

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO((folder / "notes.csv").read_bytes())))
    assert hitherto("ingest", "-", *options, "--json").json["added"] == 0
    assert "--timezone" in hitherto("ingest", folder, "--timezone", "../Mars").err
    assert "--column" in hitherto("ingest", folder, "--column", "colour=red").err
    assert "--encoding" in hitherto("ingest", folder, "--encoding", "rot13").err


def test_a_parked_episode_does_not_stop_a_load_that_is_larger_than_the_backlog(tmp_path, write, monkeypatch):
    monkeypatch.setattr(storing, "MAX_BATCH_SIZE", 2)
    extractor = TableExtractor()
    extractor.before = lambda batch: 1 / all(episode.content != "row 0" for episode in batch)
    entries, _ = read_files(
        [str(write("a.csv", "text\n" + "".join(f"row {n}\n" for n in range(8))))], Options()
    )
    with Memory(tmp_path / "data", embedder=WordEmbedder(), extractor=extractor, max_backlog=2) as memory:
        monkeypatch.setattr(memory._components.pool, "start", lambda: None)  # so that the backlog fills
        assert storing.store_entries(memory.graph("g"), entries) == 8
        assert memory.graph("g").status().failed == 1
