import json
import re
import socket
import subprocess
import sys

import httpx
import pytest

from hitherto import Memory
from support.server import serving

CHAT = [
    {"id": "e1", "speaker": "Mia", "at": "2024-01-10", "content": "I live in Leeds."},
    {"id": "e2", "speaker": "Mia", "at": "2024-06-20", "content": "I moved to York two weeks ago."},
]
STORY = {
    "id": "s",
    "episodes": CHAT,
    "checks": [{"query": "home", "holds": [{"episode": "e2", "says": "York"}]}],
}


@pytest.fixture
def write(tmp_path):
    def write(*lines):
        path = tmp_path / "lines.jsonl"
        path.write_text("".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines))
        return path

    return write


def sections(demo):
    parts = re.split(r"^((?:What|Why|A context block) .*)$", demo, flags=re.MULTILINE)
    return [" ".join(body.split()) for body in parts[2::2]]


def test_the_demo_tells_its_story(hitherto):
    _, now, true_then, believed_then, why, block = sections(hitherto("demo").out)
    assert "Pro plan" in now and "Starter" not in now and "loves Fleetline" not in now
    assert "Pro plan" in true_then and "Starter" not in true_then
    assert "Starter plan" in believed_then and "Pro" not in believed_then
    assert re.search(r"Starter plan\. 28 April 2025 8 May 2025 \"I switched", why)
    assert re.search(r"loves Fleetline running shoes\. 2 June 2025 2 June 2025 \"I no longer", why)
    assert "Pro plan" in block


def test_ingest_then_ask(hitherto, write):
    assert "Added 2 episodes" in hitherto("ingest", write(*CHAT), "--graph", "mia").out
    assert hitherto("ingest", write(*CHAT), "-g", "mia", "--json").json["added"] == 0
    assert hitherto("search", "home", "-g", "mia", "--json").json["hits"][0]["object"] == "York"
    table = hitherto("search", "home", "-g", "mia", "--as-of", "2024-03-01", "--explain").out
    assert re.search(r"Mia lives in Leeds\. +10 January 2024 +the week of 3 June 2024 +Mia +e1", table)
    assert "e2" in hitherto("search", "York", "-g", "mia", "--scope", "episodes").out
    assert "York" in hitherto("context", "Where does Mia live?", "-g", "mia").out
    assert re.search(
        r'ended +Mia lives in Leeds\..*Mia: "I moved', hitherto("history", "Mia", "-g", "mia").out
    )
    assert hitherto("status", "-g", "mia", "--json").json["ended"] == 1
    assert re.search(r"mia +2 +0 +0 +2 +1", hitherto("status").out)
    assert "0 episodes queued" in hitherto("reextract").out
    assert "Moved 0 graphs" in hitherto("reembed").out
    assert "0 failed episodes" in hitherto("retry").out


def test_stored_text_is_printed_as_text(hitherto, write):
    hitherto("ingest", write({"content": "[bold red]alarm[/] \x1b[2J [/nothing]"}))
    for command in (["search", "alarm", "--scope", "episodes"], ["context", "alarm"]):
        printed = hitherto(*command).out
        assert "[bold red]alarm[/]" in printed and "\x1b" not in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ingest", "missing.jsonl"], "missing.jsonl: No such file"),
        (["search", "x", "-g", "nobody"], "there is no graph 'nobody'"),
        (["search", "x", "-g", "a/b"], "graph: must be 1 to 128"),
        (["search", "x", "--as-of", "soon"], "as_of: must be an ISO 8601 time"),
        (["search", "x", "--limit", "many"], "--limit"),
        (["history"], "Missing argument"),
        (["status", "--data", __file__], "there is no store"),
        (["keys", "create", "--data", __file__], "cannot open the store"),
    ],
)
def test_a_mistake_gets_one_line(hitherto, tmp_path, arguments, message):
    with Memory(tmp_path / "data") as memory:
        memory.graph("default").set_ontology({})
    run = hitherto(*arguments)
    assert run.code and message in run.err and run.err.count("\n") == 1


def test_a_bad_line_is_named_and_nothing_is_stored(hitherto, write):
    run = hitherto("ingest", write(*CHAT, {"content": "x", "at": "soon"}))
    assert run.code and "line 3" in run.err and "soon" not in run.out
    assert "there is no store" in hitherto("status").err


def test_eval_fails_below_its_threshold_and_says_why(hitherto, write):
    wrong = {
        **STORY,
        "id": "wrong",
        "checks": [{"query": "home", "not": [{"episode": "e2", "says": "York"}]}],
    }
    run = hitherto("eval", write(STORY, wrong))
    assert run.code == 1 and '"York" from e2 should not hold' in run.out and "1 of 2" in run.out
    assert hitherto("eval", write(STORY, wrong), "--threshold", "0.5", "--json").json["passed"] == 0.5
    assert (
        "line 2: checks: the story has no episode e2"
        in hitherto("eval", write(STORY, {**STORY, "episodes": CHAT[:1]})).err
    )
    assert "there is no store" in hitherto("status").err


@pytest.mark.full
def test_the_built_in_extractor_passes_the_built_in_stories(hitherto):
    assert hitherto("eval", "--threshold", "0.85", "--json").json["passed"] >= 0.85


def test_serve_answers_and_stops_cleanly(tmp_path):
    command = [sys.executable, "-m", "hitherto.serve.cli", "serve", "--data", tmp_path, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(
                match[0] for line in server.stderr if (match := re.search(r"http://127.0.0.1:\d+", line))
            )
            assert httpx.get(f"{url}/readyz", trust_env=False, timeout=60).status_code == 200
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


def test_a_port_in_use_gets_one_line(hitherto):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = hitherto("serve", "--port", taken.getsockname()[1])
    assert run.code and "cannot listen on" in run.err


def test_commands_work_through_a_server(hitherto, write, embedder, tmp_path, monkeypatch):
    memory = Memory(tmp_path / "server", embedder=embedder)
    monkeypatch.setenv("HITHERTO_KEY", memory.create_key("admin").secret)
    with serving(memory) as url:
        assert "Added 2 episodes" in hitherto("ingest", write(*CHAT), "-g", "mia", "--url", url).out
        assert "there is no store" in hitherto("status").err
        monkeypatch.setenv("HITHERTO_URL", url)
        assert "York" in hitherto("context", "Where does Mia live?", "-g", "mia").out
        assert "line 1" in hitherto("ingest", write({**CHAT[0], "content": "Other."}), "-g", "mia").err
        hitherto("export", "-g", "mia", "-o", tmp_path / "mia.jsonl")
        assert hitherto("import", tmp_path / "mia.jsonl", "-g", "copy", "--json").json["facts"] == 2
        hitherto("delete", "-g", "copy", "--episode", "e2")
        hitherto("delete", "-g", "mia", "--all")
        assert {name: one["episodes"] for name, one in hitherto("status", "--json").json.items()} == {
            "copy": 1
        }
        assert "for 30 days" in hitherto("retention", "--days", 30).out
        assert "there is no store" in hitherto("status", "--data", tmp_path / "other").err
        assert "not both" in hitherto("status", "--data", tmp_path, "--url", url).err


def test_delete_must_be_told_what(hitherto, write):
    hitherto("ingest", write(*CHAT), "-g", "mia")
    assert "give one of" in hitherto("delete", "-g", "mia").err
    assert "no episode ''" in hitherto("delete", "-g", "mia", "--episode", "").err
    assert hitherto("status", "-g", "mia", "--json").json["episodes"] == 2
