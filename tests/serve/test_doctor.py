import json

import pytest

from hitherto import Memory
from support.model_servers import TeiServer
from support.providers import KEY, Anthropic, Ollama, OpenAiReasoning
from support.scripted_llm import claim, error, reader

READS = reader(claim("I live in Lisbon", "Noor", "lives in", "Lisbon"))


@pytest.fixture
def doctor(hitherto, monkeypatch):
    with TeiServer() as embedder:

        def run(*options, **settings):
            for name, value in ({"embedder": f"tei:acme/embed@{embedder.url}"} | settings).items():
                monkeypatch.setenv(f"HITHERTO_{name.upper()}", str(value))
            return hitherto("doctor", *options)

        run.embedder = embedder
        yield run


def failures(run):
    found = {each["part"]: each["detail"] for each in json.loads(run.out) if not each["ok"]}
    assert run.code == bool(found)
    return found


def test_a_sound_setup_passes_and_gains_no_store(doctor, tmp_path):
    with TeiServer("acme/rank", kind="reranker") as reranker:
        run = doctor(reranker=f"tei:acme/rank@{reranker.url}")
    assert run.code == 0
    assert [line.split()[:2] for line in run.out.splitlines()] == [
        ["ok", "store"],
        ["ok", "embedder"],
        ["ok", "reranker"],
        ["ok", "language"],
    ]
    assert "16 dimensions" in run.out
    assert len(doctor.embedder.posted) == len(reranker.posted) == 1
    assert "no store" in run.out and not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("provider", "note"),
    [(Anthropic, "strict mode"), (Ollama, "OLLAMA_CONTEXT_LENGTH"), (OpenAiReasoning, "effort is minimal")],
)
def test_it_says_what_had_to_change_for_the_language_model(doctor, provider, note):
    with provider(READS) as llm:
        run = doctor(llm_url=llm.url, llm_model="m", llm_key=KEY)
    assert run.code == 0
    assert note in run.out
    assert len(llm.requests) == 1


@pytest.mark.parametrize(
    ("script", "key", "advice"),
    [
        (READS, "sk-wrong", "HITHERTO_LLM_KEY"),
        (error(503), KEY, "that its server is running"),
        (reader(), KEY, "more capable model"),
        ("Hello!", KEY, "more capable model"),
    ],
)
def test_a_language_model_that_does_not_work_is_explained(doctor, script, key, advice):
    with OpenAiReasoning(script) as llm:
        run = doctor("--json", llm_url=llm.url, llm_model="m", llm_key=key, llm_retries=0)
    assert advice in failures(run)["language model"]
    assert "sk-" not in run.out + run.err


def test_each_broken_part_names_its_setting_and_the_others_are_still_tried(doctor, tmp_path):
    (tmp_path / "file").touch()
    doctor.embedder.key = "secret"
    with Ollama(READS) as llm, TeiServer("acme/rank", kind="reranker", key="secret") as reranker:
        settings = {"reranker": f"tei:acme/rank@{reranker.url}", "llm_url": llm.url, "llm_model": "m"}
        found = failures(doctor("--json", "--data", tmp_path / "file", **settings))
    assert found.keys() == {"store", "embedder", "reranker"}
    assert "HITHERTO_DATA" in found["store"]
    assert "HITHERTO_EMBEDDER" in found["embedder"]
    assert "HITHERTO_RERANKER" in found["reranker"]


def test_graphs_of_another_embedder_are_noticed(doctor, tmp_path):
    with TeiServer("acme/old") as server:
        old = f"tei:acme/old@{server.url}"
        with Memory(tmp_path / "data", embedder=old) as memory:
            memory.graph("g").add_facts([{"subject": "Ada", "relation": "owns", "object": "barge"}])
        assert "hitherto reembed" in failures(doctor("--json"))["store"]
        assert not failures(doctor("--json", previous_embedder=old))
