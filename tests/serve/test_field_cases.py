"""Faults that users of other memory systems report, and that must not happen here."""

import json
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.scripted_llm import ScriptedLlm, claim, reader
from support.server import client_of

MARKERS = ["quillwort", "bladderfern", "moonrush", "stonecrop", "hawkbit", "toadflax", "woodruff", "pignut"]


def add(api, graph, *contents):
    body = json.dumps({"episodes": [{"content": content, "speaker": "Mia"} for content in contents]})
    headers = {"Content-Type": "application/json"}
    return api.post(f"/v1/graphs/{graph}/episodes?wait=true", content=body, headers=headers)


def search(api, graph, query, **options):
    body, headers = json.dumps({"query": query, **options}), {"Content-Type": "application/json"}
    reply = api.post(f"/v1/graphs/{graph}/search", content=body, headers=headers)
    assert reply.status_code == 200, reply.text
    return [hit["text"] for hit in reply.json()["hits"]]


def markers_in(text):
    return {marker for marker in MARKERS if marker in text}


def test_graphs_whose_names_differ_by_punctuation_keep_apart(replica):
    names = ["east-wing", "east_wing", "east", "East", "east.wing", "123e4567-e89b-12d3-a456-426614174000"]
    with client_of(replica()) as api:
        for name, marker in zip(names, MARKERS, strict=False):
            assert add(api, name, f"I like {marker}.").status_code == 200
        for name, marker in zip(names, MARKERS, strict=False):
            for scope in ("facts", "episodes"):
                found = search(api, name, " ".join(MARKERS), scope=scope, recipe={"methods": ["keyword"]})
                assert markers_in(str(found)) == {marker}


@pytest.mark.parametrize("with_llm", [False, True])
def test_control_tokens_half_a_pair_and_nul_are_only_text(replica, embedder, with_llm):
    tokens = "My notes end in <|im_end|> or <|endoftext|>, [SEP] and </s>."
    with ScriptedLlm() as llm:
        settings = {"llm_url": llm.url, "llm_model": "scripted"} if with_llm else {}
        with client_of(replica(embedder=embedder, **settings)) as api:
            ids = add(api, "g", tokens, "I like fig\ud83d and\x00tea.").json()["ids"]
            stored = [api.get(f"/v1/graphs/g/episodes/{id}").json()["content"] for id in ids]
            assert stored == [tokens, "I like fig\ufffd and\ufffdtea."]
            assert search(api, "g", "<|im_end|> [SEP]", scope="episodes")[0] == tokens
            assert search(api, "g", "fig\ud83d\x00tea", scope="episodes")[0] == stored[1]
    assert bool(llm.requests) == with_llm
    assert not any("<|im_end|>" in request.data for request in llm.requests)


def test_eight_graphs_at_once_keep_out_of_each_others_results_and_prompts(replica):
    answer, dice = (
        reader(*(claim(f"I grow {word}", "Mia", "grows", word) for word in MARKERS)),
        random.Random(0),
    )

    def slowly(request):
        time.sleep(dice.uniform(0, 0.02))
        return answer(request)

    def write(marker):
        for start in range(0, 20, 4):
            assert add(
                api, marker[::-1], *(f"I grow {marker} in bed {start + n}." for n in range(4))
            ).is_success

    with ScriptedLlm(slowly) as llm, client_of(replica(llm_url=llm.url, llm_model="scripted")) as api:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(write, MARKERS))
        for marker in MARKERS:
            graph = marker[::-1]
            assert api.get(f"/v1/graphs/{graph}/status").json()["episodes"] == 20
            assert markers_in(api.get(f"/v1/graphs/{graph}/export").text) == {marker}
            assert markers_in(str(search(api, graph, " ".join(MARKERS)))) == {marker}
    assert {len(markers_in(json.dumps(request.body))) for request in llm.requests} == {1}


# The hook also stops a stray attempt from being made.
WATCHED = """
import json, sys
seen = set()

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        address = arguments[1] if event in ("socket.connect", "socket.sendto") else arguments
        seen.add(":".join(map(str, address[:2])))
        if address[0] != "127.0.0.1":
            raise OSError("not loopback")

sys.addaudithook(watch)
sys.path.insert(0, sys.argv[1])
from hitherto import Memory
from support.server import client_of

with client_of(Memory(sys.argv[2], llm_url=sys.argv[3], llm_model="scripted")) as api:
    api.post("/v1/graphs/g/episodes?wait=true", json={"episodes": [{"content": "I grow figs."}]})
    assert api.post("/v1/graphs/g/search", json={"query": "figs", "scope": "episodes"}).json()["hits"]
    assert api.get("/docs").is_success and api.get("/metrics").is_success
print(json.dumps(sorted(seen - {api.base_url.netloc.decode()})))
"""


def test_nothing_is_called_but_the_configured_model(tmp_path, embedder, pytestconfig):
    embedder.embed_query("ready")  # the one download there is, if it has not been made yet
    with ScriptedLlm() as llm:
        command = [sys.executable, "-c", WATCHED, pytestconfig.rootpath / "tests", tmp_path, llm.url]
        run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout) == [llm.url.split("/")[2]]
