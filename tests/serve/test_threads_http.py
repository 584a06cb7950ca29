import pytest

from hitherto import Memory
from support.fakes import TableExtractor, WordEmbedder
from support.server import client_of

G = "/v1/graphs/mia"
OBOE = {"content": "Mia | plays | Oboe", "speaker": "Mia", "origin": "voice", "at": "2025-01-05"}


@pytest.fixture
def api(tmp_path):
    with client_of(Memory(tmp_path, embedder=WordEmbedder(), extractor=TableExtractor())) as client:
        yield client


def test_a_user_and_their_threads(api):
    assert (
        api.patch(G, json={"metadata": {"name": "Mia"}}).json()
        == api.get(G).json()
        == {"metadata": {"name": "Mia"}}
    )
    assert api.patch(f"{G}/threads/a", json={"metadata": {"n": 1}}).json() == api.get(f"{G}/threads/a").json()
    added = api.post(
        f"{G}/threads/a/messages?wait=true", json={"messages": [OBOE, OBOE | {"content": "Bye."}]}
    )
    assert (added.status_code, added.json()["context"]) == (200, None)
    page = api.get(f"{G}/threads/a/messages?limit=1").json()
    assert [(message["content"], message["origin"]) for message in page["episodes"]] == [
        (OBOE["content"], "voice")
    ]
    assert api.get(f"{G}/episodes", params={"after": page["next"]}).json()["episodes"][0]["content"] == "Bye."
    assert "Oboe" in api.get(f"{G}/threads/a/summary").json()["text"]
    assert api.get(f"{G}/user-summary").json()["text"] == "Profile (name: Mia). Mia plays Oboe."
    assert api.get(f"{G}/entity?entity=oboe").json()["summary"] == "Mia plays Oboe."

    greeted = api.post(f"{G}/threads/b/messages", json={"messages": [{"content": "hi"}], "context": True})
    assert greeted.status_code == 202
    assert "Oboe" in greeted.json()["context"]["text"]
    assert "Oboe" in api.post(f"{G}/threads/b/context").json()["text"]
    assert api.delete(f"{G}/threads/a?wait=true").json() == {"deleted": "a"}
    assert [thread["id"] for thread in api.get(f"{G}/threads").json()["threads"]] == ["b"]
    assert "Oboe" not in api.get(f"{G}/export").text
    assert api.get(f"{G}/threads/a/messages").status_code == 404
    assert api.get(f"{G}/episodes?after=x").status_code == 422


def test_procedures_templates_instructions_and_months(api):
    api.post(f"{G}/episodes?wait=true", json={"episodes": [OBOE]})
    written = api.post(f"{G}/procedures", json={"name": "tone", "text": "Be brief."}).json()
    assert api.get(f"{G}/procedures").json() == [written]
    assert (
        api.put("/v1/templates/t", json={"text": "Rules:\n%{procedures}"}).json()
        == api.get("/v1/templates/t").json()
    )
    block = api.post(f"{G}/context", json={"query": "x", "template": "t"}).json()
    assert block["text"] == "<hitherto_memory>\nRules:\n- Be brief.\n</hitherto_memory>"
    assert (
        api.delete(f"{G}/procedures?name=tone").status_code
        == api.delete("/v1/templates/t").status_code
        == 200
    )
    assert api.get(f"{G}/procedures").json() == api.get("/v1/templates").json() == []
    for route in (f"{G}/summary-instructions", "/v1/summary-instructions"):
        assert api.put(route, json={"instructions": {"a": "music"}}).json() == api.get(route).json()
    assert [month["title"] for month in api.post(f"{G}/consolidate").json()] == ["January 2025"]
    assert api.get(f"{G}/months").json()[0]["text"] == "Mia plays Oboe."
    assert api.get(f"{G}/observations").json() == api.get(f"{G}/communities").json() == []


def test_the_command_consolidates(hitherto, memory):
    memory.graph("mia").add("I play the oboe.", speaker="Mia", at="2025-01-05")
    assert hitherto("consolidate").out == "mia: 1 month summed up.\n"
    assert "January 2025\nMia plays the oboe." in hitherto("consolidate", "--graph", "mia").out
    assert hitherto("consolidate", "--older-than", "-1").code == 2
