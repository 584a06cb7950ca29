"""One real cluster on PostgreSQL, with every deployment. Replicas are stopped by signals."""

import json
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from importlib.util import find_spec

import httpx
import pytest

from hitherto import Memory
from hitherto.graph.records import Vector
from hitherto.ingest.pipeline.embedding import SCOPES, unembedded
from hitherto.ingest.reembed import count_records
from support import llama
from support.bolt import fresh
from support.chat_server import REPLY, ChatServer
from support.collector import Collector
from support.fakes import WordEmbedder
from support.needs import need
from support.ray_cluster import PATIENCE, eventually, ray_server
from support.scripted_llm import Reply, ScriptedLlm, claim, error, message, reader

pytestmark = pytest.mark.full

KEY = "the-operators-key-for-these-tests-only"
REPLICA = "hitherto-replica"
ONGOING, QUEUED = 3, 2
ARGUMENTS = {
    "query": {"min_replicas": 2, "max_ongoing": ONGOING, "max_queued": QUEUED},
    "embedder": {"timeout_seconds": 5},
    "bulk_embedder": {},
    # It never grows; the CPUs that are set aside for that go to the re-embedding job.
    "reranker": {"cpus": 1, "max_replicas": 3},
    "settings": {
        "reranker": "torch:cross-encoder/ms-marco-MiniLM-L6-v2?threads=1",
        "chat_memory_seconds": 60,
        "llm_model": "scripted",
        "llm_context_window": 4096,
        "llm_retries": 0,
        "lease_seconds": 5,
        "log_level": "warning",
        "workers": 2,
    },
}
THINGS = [f"{kind} {n}" for kind in ("barge", "kiln", "loom") for n in range(10, 20)]
OWNING = reader(*(claim(f"I own {thing}.", "Edda", "owns", thing) for thing in THINGS))


def owning(things):
    return {"episodes": [message(f"I own {thing}.", id=thing.replace(" ", "-")) for thing in things]}


class Model(ScriptedLlm):
    def answer(self, request):
        """Summaries are worded in the background, and one test's must not be taken for the next one's."""
        return error(400) if "sentences" in request.schema["properties"] else super().answer(request)


@pytest.fixture(scope="module")
def model():
    with Model() as model:
        yield model


@pytest.fixture(scope="module")
def chat_model():
    with ChatServer() as model:
        yield model


@pytest.fixture(scope="module")
def collector():
    with Collector() as collector:
        yield collector


@pytest.fixture(scope="module")
def cluster(postgres, model, chat_model, collector):
    need(find_spec("ray") and find_spec("torch"), "needs the ray and torch extras")
    variables = {
        "HITHERTO_STORE": postgres.new_store(),
        "HITHERTO_LLM_URL": model.url,
        "HITHERTO_ADMIN_KEY": KEY,
    }
    variables |= {"HITHERTO_CHAT_URL": f"{chat_model.url}/v1", "HITHERTO_CHAT_KEY": "theirs"}
    variables |= {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_BSP_SCHEDULE_DELAY": "500"}
    with ray_server(ARGUMENTS, **variables) as cluster:
        yield cluster


@pytest.fixture
def http(cluster, model):
    """A client for a new graph."""
    model.script = OWNING
    model.requests.clear()
    url, headers = f"{cluster.url}/v1/graphs/{fresh()}", {"Authorization": f"Bearer {KEY}"}
    with httpx.Client(base_url=url, headers=headers, timeout=PATIENCE) as client:
        yield client


def add(http, things, wait=True, **options):
    return http.post("/episodes", params={"wait": wait}, json=owning(things), **options).raise_for_status()


def search(http, query, headers=None, **options):
    return http.post("/search", json={"query": query, **options}, headers=headers).raise_for_status().json()


def texts(results):
    return [hit["text"] for hit in results["hits"]]


def status(http):
    return http.get("/status").raise_for_status().json()


def whole_search(http, query, **options):
    """On a slow machine, a model that has just come back can miss one more deadline."""
    return eventually(lambda: not (found := search(http, query, **options))["degraded"] and found)


@contextmanager
def held(model, when=lambda request: True):
    """The model sits on such requests until the block ends. Yields an event that the first one sets."""
    reached, released = threading.Event(), threading.Event()

    def script(request):
        if when(request):
            reached.set()
            released.wait(PATIENCE)
        return OWNING(request)

    model.script = script
    try:
        yield reached
    finally:
        model.script = OWNING
        released.set()


def headers_by_replica(http):
    found = {}
    for n in range(64):
        headers = {"serve_multiplexed_model_id": f"way-{n}"}
        found[http.get("/status", headers=headers).headers[REPLICA]] = headers
        if len(found) == 2:
            return found
    raise AssertionError("one replica took everything")


def test_a_write_through_one_replica_is_seen_at_once_through_the_other(http):
    add(http, ["loom 10"])
    ways = headers_by_replica(http)

    strays = []

    def through(replica, method, path, **options):
        reply = http.request(method, path, headers=ways[replica], **options).raise_for_status()
        strays.append(reply.headers[REPLICA] != replica)
        return reply.json()

    def found(replica, scope):
        hits = through(replica, "POST", "/search", json={"query": "barge", "scope": scope})["hits"]
        return {episode for hit in hits for episode in hit["episodes"]}

    def check(writer, other):
        """True if each request went where it was meant to: Serve passes over a replica that is slow."""
        strays.clear()
        assert found(other, "facts") == found(other, "episodes") == {"loom-10"}  # both indexes are loaded
        through(writer, "POST", "/episodes?wait=true", json=owning(["barge 10"]))
        assert found(other, "facts") == found(other, "episodes") == {"loom-10", "barge-10"}
        through(writer, "DELETE", "/episodes/barge-10")
        assert found(other, "facts") == found(other, "episodes") == {"loom-10"}
        return not any(strays)

    eventually(lambda: check(*ways))
    eventually(lambda: check(*reversed(ways)))


def test_a_graph_keeps_to_one_replica_and_graphs_spread(cluster, http):
    first = add(http, ["loom 10"]).headers[REPLICA]
    answered = [http.post("/search", json={"query": "loom"}).headers[REPLICA] for _ in range(20)]
    assert answered.count(first) >= 17  # a replica that is slow to give its queue's length is passed over
    others = (http.get(f"{cluster.url}/v1/graphs/absent-{n}/status") for n in range(32))
    assert any(reply.headers[REPLICA] != first for reply in others)


def test_a_trace_crosses_deployments_and_holds_no_text(http, collector):
    add(http, ["loom 10"])
    trace = "4bf92f3577b34da6a3ce929d0e0e4736"
    http.post("/search", json={"query": "loom"}, headers={"traceparent": f"00-{trace}-00f067aa0ba902b7-01"})
    embedding = "embeddings Xenova/all-MiniLM-L6-v2"
    caller = ["POST /v1/graphs/{graph}/search", "hitherto.search", "hitherto.stage.embed_query", embedding]
    wanted = [*caller, "hitherto.model_batch", embedding]
    eventually(lambda: wanted in [span.path for span in collector.spans(trace)], 60)
    eventually(lambda: "hitherto.read_batch" in [span.name for span in collector.spans()], 60)
    assert b"loom" not in b"".join(collector.bodies)


def test_guards_and_errors_are_those_of_the_plain_server(cluster, http):
    assert httpx.get(f"{cluster.url}/v1/graphs", timeout=PATIENCE).status_code == 401
    reply = http.post("/search", json={"query": "loom"})
    assert (reply.status_code, reply.json()["error"]["code"]) == (404, "not_found")
    reply = http.post("/episodes", json={"episodes": [{"kind": "smoke signal"}]})
    assert (reply.status_code, reply.json()["error"]["code"]) == (422, "invalid_input")


def test_the_chat_proxy_adds_memory_streams_and_stores_each_turn_once(http, chat_model):
    add(http, ["barge 10"])
    history = [{"role": "user", "content": "What does Edda own?"}]
    reply = http.post("/chat/completions", json={"model": "m", "messages": history})
    assert reply.content == chat_model.sent and "barge 10" in chat_model.bodies[-1]["messages"][0]["content"]
    assert chat_model.headers[-1]["authorization"] == "Bearer theirs"

    history += [reply.json()["choices"][0]["message"], {"role": "user", "content": "Sure?"}]
    chat_model.go_on.clear()
    with http.stream("POST", "/chat/completions", json={"messages": history, "stream": True}) as reply:
        first = next(pieces := reply.iter_bytes())
        chat_model.go_on.set()
        assert b"bien" not in first and first + b"".join(pieces) == chat_model.sent

    eventually(lambda: status(http)["episodes"] >= 5 and not status(http)["pending"])
    stored = [episode["content"] for episode in http.get("/episodes").json()["episodes"]]
    assert stored[1:] == ["What does Edda own?", REPLY, "Sure?", REPLY]


def test_the_chat_proxy_passes_on_errors_and_a_stream_can_be_dropped(cluster, http, chat_model):
    asked = {"messages": [{"role": "user", "content": "Hello."}], "stream": True}
    assert http.get("/models").json()["data"][0]["id"] == "m"
    assert http.get(f"{cluster.url}/v1/graphs/a%2Fthreads").status_code == 422
    chat_model.script.append((429, {"error": {"message": "slow"}}))
    reply = http.post("/chat/completions", json=asked)
    assert (reply.status_code, reply.content, reply.headers["retry-after"]) == (429, chat_model.sent, "7")

    chat_model.go_on.clear()
    with http.stream("POST", "/chat/completions", json=asked) as reply:
        next(reply.iter_bytes())
    eventually(lambda: http.get("/status").json().get("episodes") == 2, 50)
    chat_model.go_on.set()
    assert http.get("/episodes").json()["episodes"][1]["content"] == "Très"

    with pytest.raises(httpx.RemoteProtocolError):
        http.post("/chat/completions", json=asked | {"model": "broken"})
    eventually(lambda: not status(http)["pending"])


def test_without_the_reranker_search_answers_and_says_so(cluster, http):
    add(http, ["barge 10", "kiln 10"])
    options = {"recipe": "thorough", "explain": True}
    assert "cross_encoder" in whole_search(http, "Who has a boat?", **options)["hits"][0]["explanation"]
    with cluster.frozen("Reranker"):
        found = search(http, "barge", **options)
    assert "reranker" in found["degraded"]
    assert texts(found)[0] == "Edda owns barge 10."
    assert not any("cross_encoder" in hit["explanation"] for hit in found["hits"])
    whole_search(http, "barge", **options)


def test_without_the_embedder_search_goes_by_keyword(cluster, http):
    add(http, ["barge 10", "kiln 10"])
    with cluster.frozen("Embedder"):
        found = search(http, "kiln")
        add(http, ["loom 10"])  # ingestion has its own
    assert found["degraded"] == ["embedder"]
    assert texts(found)[0] == "Edda owns kiln 10."
    assert texts(whole_search(http, "boat"))[0] == "Edda owns barge 10."


def test_a_query_does_not_wait_behind_ingestion(cluster, http):
    add(http, ["barge 10", "kiln 10"])
    with cluster.frozen("BulkEmbedder"):
        add(http, ["loom 10"], wait=False)
        assert texts(whole_search(http, "boat"))[0] == "Edda owns barge 10."
        assert status(http)["pending"] == 1
    eventually(lambda: not status(http)["pending"])


def test_without_the_language_model_episodes_wait_and_health_says_so(cluster, http, model):
    model.script = error(503)
    add(http, ["barge 10"], wait=False)
    eventually(lambda: http.get(f"{cluster.url}/healthz").json()["status"] == "degraded")
    assert http.get(f"{cluster.url}/readyz").status_code == 200
    assert (status(http)["pending"], status(http)["failed"]) == (1, 0)
    assert texts(search(http, "barge", scope="episodes")) == ["I own barge 10."]
    model.script = OWNING
    eventually(lambda: not status(http)["pending"])
    assert texts(search(http, "barge")) == ["Edda owns barge 10."]
    assert http.get(f"{cluster.url}/healthz").json()["status"] == "ok"


def test_too_many_requests_get_429_and_store_nothing(http, model):
    add(http, THINGS[:1])
    things = THINGS[1 : 2 * ONGOING + QUEUED + 5]

    def post(thing):
        return http.post("/episodes?wait=true", json=owning([thing]))

    with ThreadPoolExecutor(len(things)) as pool, held(model):
        replies = [pool.submit(post, thing) for thing in things]
        first = next(as_completed(replies)).result()
    assert (first.status_code, first.headers["Retry-After"]) == (429, "5")
    codes = Counter(reply.result().status_code for reply in replies)
    assert codes.keys() == {200, 429}
    assert status(http)["episodes"] == status(http)["facts"] == 1 + codes[200]


def test_killing_an_ingest_replica_mid_batch_loses_and_repeats_nothing(cluster, http, model):
    things = THINGS[:19]  # more than one batch

    def asked(request):
        return [line["text"] for line in request.episodes]

    with held(model, lambda request: f"I own {things[-1]}." in asked(request)) as reached:
        add(http, things, wait=False)
        assert reached.wait(PATIENCE)
        done = status(http)["facts"]
        assert 0 < done < len(things)
        (replica,) = cluster.replicas("Ingest")
        replica.kill()
        replica.wait(PATIENCE)
        before = len(model.requests)
    eventually(lambda: not status(http)["pending"])
    assert [status(http)[count] for count in ("episodes", "facts", "failed")] == [19, 19, 0]
    records = [json.loads(line) for line in http.get("/export").text.splitlines()]
    claims = Counter(record["episode"] for record in records if record["record"] == "claim")
    assert claims == {episode["id"]: 1 for episode in owning(things)["episodes"]}
    again = [text for request in model.requests[before:] for text in asked(request)]
    assert again == [f"I own {thing}." for thing in things[done:]]


@pytest.mark.parametrize("mode", ["fast", "immediate"], ids=["restart", "crash"])
def test_restarting_the_database_under_load_loses_and_repeats_nothing(cluster, http, postgres, mode):
    """Each replica has a client that writes and searches, and that sends again whatever was refused."""
    add(http, THINGS[:1])
    ways, acknowledged, refused = list(headers_by_replica(http).values()), [], threading.Event()

    def client(way, things):
        for thing in things:
            while (reply := http.post("/episodes", json=owning([thing]), headers=way)).status_code != 202:
                assert (reply.status_code, reply.json()["error"]["code"]) == (503, "unavailable")
                refused.set()
                time.sleep(0.05)
            acknowledged.append(thing)
            assert http.post("/search", json={"query": thing}, headers=way).status_code in (200, 503)
            if thing == things[-2]:  # so that the load outlasts the stop on any machine
                stopped.wait(PATIENCE)

    stopped = threading.Event()
    with ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(client, way, THINGS[1 + n :: 2]) for n, way in enumerate(ways)]
        eventually(lambda: len(acknowledged) >= 6 or any(each.done() for each in clients))
        postgres.stop(mode)
        try:
            stopped.set()
            eventually(lambda: refused.is_set() or all(each.done() for each in clients))
        finally:
            postgres.start()
        for each in clients:
            each.result()
    assert refused.is_set()
    eventually(lambda: not status(http)["pending"])
    assert [status(http)[count] for count in ("episodes", "facts", "failed")] == [len(THINGS), len(THINGS), 0]
    for way in ways:
        found = texts(search(http, "Edda owns", way, limit=100))
        assert sorted(found) == [f"Edda owns {thing}." for thing in THINGS]
    eventually(lambda: http.get(f"{cluster.url}/healthz").json()["status"] == "ok")


def test_ray_exports_what_both_kinds_of_replica_measure(cluster, http):
    add(http, ["loom 10"])
    search(http, "loom")
    url = f"http://{cluster.ray_address('metrics_export')}/metrics"
    headers = {"Authorization": f"Bearer {cluster.environment['RAY_AUTH_TOKEN']}"}
    wanted = [
        r'^ray_hitherto_stage_seconds_count\S*deployment="Query"\S*stage="rank"',
        r'^ray_hitherto_episodes_total\S*deployment="Ingest"\S*kind="read"',
    ]

    def exported():
        text = httpx.get(url, headers=headers, timeout=PATIENCE).raise_for_status().text
        return all(re.search(pattern, text, re.MULTILINE) for pattern in wanted)

    eventually(exported, 120)


def test_an_episode_goes_to_llama_cpp_and_back(http, model):
    need(llama.SERVER.exists() and llama.MODEL.exists(), "llama.cpp is not installed: run .ci/llama")
    replies = []
    with llama.llama_server() as url:

        def relay(request):
            """The cluster has one model URL for all these tests, so this one passes requests on."""
            replies.append(httpx.post(f"{url}/chat/completions", json=request.body, timeout=PATIENCE))
            return Reply(status=replies[-1].status_code, body=replies[-1].text)

        model.script = relay
        episodes = {"episodes": [message("I live in Varnmouth.")]}
        http.post("/episodes?wait=true", json=episodes).raise_for_status()
    after = status(http)
    assert (after["episodes"], after["pending"], after["failed"]) == (1, 0, 0)
    spent = sum(reply.json()["usage"]["completion_tokens"] for reply in replies)
    assert after["usage"]["completion_tokens"] == spent > 0


def test_the_ray_data_job_moves_every_graph(cluster, tmp_path):
    """On a store of its own, since the job would move every graph of the shared one."""
    embedder = "onnx:Xenova/all-MiniLM-L6-v2?dimensions=64&threads=1"
    with Memory(tmp_path, embedder=WordEmbedder()) as memory:
        memory.graph("small").add_facts({"subject": "Edda", "relation": "owns", "object": t} for t in THINGS)
        memory.graph("paged").add_facts(
            {"subject": f"Ship {n}", "relation": "carries", "object": f"crate {n}"} for n in range(350)
        )

    own = {"HITHERTO_STORE": "", "HITHERTO_DATA": str(tmp_path), "HITHERTO_EMBEDDER": embedder}
    environment = cluster.environment | own | {"RAY_ADDRESS": cluster.ray_address("gcs_server")}
    command = [sys.executable, "-m", "hitherto.serve.ray.reembed"]
    job = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=PATIENCE)
    assert job.returncode == 0, job.stderr
    assert "Moved 2 graphs." in job.stdout
    with Memory(tmp_path, embedder=embedder) as memory:
        assert "barge" in memory.graph("small").search("boat").hits[0].text
        store, name = memory._components.store, memory._components.embedder.name
        for graph in memory.graphs():
            with store.read(store.find_graph("default", graph).id) as stored:
                assert stored.graph.embedder == name
                assert {made_by for (made_by,) in stored.rows(Vector, ["embedder"])} == {name}
                assert not any(unembedded(stored, name, list(stored.every(kind))) for kind in SCOPES)
                assert (count_records(stored) > 1024) == (graph == "paged")  # shared out by the page
