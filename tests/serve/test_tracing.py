"""Spans, as a collector gets them over OTLP/HTTP from a real server with scripted models."""

import asyncio
import secrets
import time
from types import SimpleNamespace

import httpx2
import pytest
from mcp import Client as McpClient
from mcp.client.streamable_http import streamable_http_client

from hitherto import AsyncClient, Client, HithertoError, Memory, tracing
from support.chat_server import ChatServer
from support.collector import Collector, exporting_to
from support.model_servers import OpenAIEmbeddingServer, TeiServer
from support.routes import routes_of
from support.scripted_llm import ScriptedLlm, claim, error, message, reader
from support.server import client_of

pytestmark = pytest.mark.full

WORD = "quillwort"  # in everything that a user writes
SAID = f"I grow {WORD}."
G = f"/v1/graphs/{WORD}"
CALLERS_SPAN = "00f067aa0ba902b7"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with (
        Collector() as collector,
        exporting_to(collector.url, OTEL_EXPORTER_OTLP_HEADERS="x-team=bees"),
        OpenAIEmbeddingServer() as embedder,
        TeiServer("acme/rerank", "reranker") as reranker,
        ScriptedLlm() as llm,
        ChatServer() as chat,
    ):
        llm.script = reader(claim(SAID, WORD, "grows", WORD))
        memory = Memory(
            tmp_path_factory.mktemp("traced"),
            embedder=f"openai:acme/embed@{embedder.url}/v1",
            reranker=f"tei:acme/rerank@{reranker.url}",
            llm_url=llm.url,
            llm_model="scripted",
            llm_retries=0,
            chat_url=f"{chat.url}/v1",
            chat_memory_seconds=60,
            workers=1,
        )
        memory.graph(WORD).add_episodes([message(SAID, id=WORD, thread=WORD, speaker=WORD)])
        with client_of(memory) as api:
            models = {"embedder": embedder, "llm": llm, "chat": chat}
            yield SimpleNamespace(
                api=api, url=str(api.base_url), memory=memory, collector=collector, **models
            )


def new_trace():
    trace = secrets.token_hex(16)
    return trace, {"traceparent": f"00-{trace}-{CALLERS_SPAN}-01"}


def spans_with(site, trace, *names):
    """By name. A span is exported when it ends, which may be after its request has been answered."""
    deadline = time.monotonic() + 60
    while True:
        spans = {span.name: span for span in site.collector.spans(trace)}
        if spans.keys() >= set(names):
            return spans
        assert time.monotonic() < deadline, sorted(spans)
        time.sleep(0.05)


def test_a_read_has_its_stages_and_models_in_the_callers_trace(site):
    site.memory.graph(WORD).add_facts([{"subject": WORD, "relation": "likes", "object": "rain"}])
    (trace, headers), route = new_trace(), "POST /v1/graphs/{graph}/context"
    body = {"query": WORD, "recipe": {"rerankers": ["cross_encoder"]}}
    site.api.post(f"{G}/context", json=body, headers=headers | {"tracestate": "a=b"}).raise_for_status()
    spans = spans_with(site, trace, route)
    assert spans[route].parent == CALLERS_SPAN and spans[route].service == "hitherto"
    assert spans[route].attributes["http.response.status_code"] == 200
    assert {
        tuple(span.path[2:]) for span in spans.values() if span.path[:2] == [route, "hitherto.context"]
    } == {
        (),
        ("hitherto.stage.embed_query",),
        ("hitherto.stage.embed_query", "embeddings acme/embed"),
        ("hitherto.stage.rank",),
        ("hitherto.stage.rank", "hitherto.stage.index"),
        ("hitherto.stage.rerank",),
        ("hitherto.stage.rerank", "rerank acme/rerank"),
        ("hitherto.stage.compose",),
    }
    embedding = spans["embeddings acme/embed"]
    assert embedding.attributes["gen_ai.request.model"] == "acme/embed"
    assert embedding.attributes["gen_ai.usage.input_tokens"] == 1
    [sent] = [sent for sent in site.embedder.headers if trace in sent.get("traceparent", "")]
    assert embedding.id in sent["traceparent"] and "tracestate" not in sent
    assert site.collector.headers[-1]["x-team"] == "bees"


def test_the_work_that_a_write_leaves_behind_joins_its_trace(site):
    trace, headers = new_trace()
    reply = site.api.post("/v1/graphs/later/episodes", json={"episodes": [message(SAID)]}, headers=headers)
    assert reply.status_code == 202
    stages = ("queue", "embed_episodes", "extract", "resolve", "invalidate", "commit", "derive")
    spans = spans_with(site, trace, "hitherto.read_batch", *(f"hitherto.stage.{name}" for name in stages))
    assert spans["hitherto.read_batch"].parent == spans["hitherto.queued"].id
    assert spans["hitherto.read_batch"].attributes == spans["hitherto.queued"].attributes
    [call, *_] = [
        s for s in site.collector.spans(trace) if s.path[-2:] == ["hitherto.stage.extract", "chat scripted"]
    ]
    assert call.attributes["gen_ai.usage.input_tokens"] > 0 < call.attributes["gen_ai.usage.output_tokens"]
    assert any(call.id in str(request.headers) for request in site.llm.requests)


def test_a_client_passes_the_current_span_on(site):
    async def search():
        async with AsyncClient(site.url) as client:
            await client.graph(WORD).search(WORD)

    route = "POST /v1/graphs/{graph}/search"
    for call in (lambda: Client(site.url).graph(WORD).search(WORD), lambda: asyncio.run(search())):
        trace, headers = new_trace()
        with tracing.span("app", origins=[headers]):
            call()
        while (path := spans_with(site, trace, "hitherto.search")["hitherto.search"].path)[0] != "app":
            time.sleep(0.05)  # the server's span is yet to end
        assert path == ["app", route, route, "hitherto.search"]


def test_the_proxy_recalls_asks_and_stores_in_one_trace(site):
    trace, headers = new_trace()
    body = {"model": WORD, "messages": [{"role": "user", "content": f"What is {WORD}?"}]}
    site.api.post(f"{G}/chat/completions", json=body, headers=headers | {"baggage": f"user={WORD}"})
    spans = spans_with(site, trace, "hitherto.context", "POST /chat/completions", "hitherto.add_chat")
    assert spans["POST /chat/completions"].id in site.chat.headers[-1]["traceparent"]
    assert "baggage" not in site.chat.headers[-1]


def test_an_mcp_call_joins_the_trace_in_its_meta_or_else_in_its_headers(site):
    (in_meta, meta), (in_headers, headers) = new_trace(), new_trace()

    async def talk():
        async with (
            httpx2.AsyncClient(headers=headers, timeout=60) as http,
            McpClient(streamable_http_client(f"{site.url}/mcp?graph={WORD}", http_client=http)) as client,
        ):
            await client.call_tool("recall", {"query": WORD}, meta=meta)
            assert (await client.call_tool("history", {"entity": f"no {WORD}"})).is_error
            assert (await client.call_tool(WORD, {WORD: WORD})).is_error

    asyncio.run(talk())
    call = spans_with(site, in_meta, "tools/call recall", "hitherto.context")["tools/call recall"]
    assert (call.parent, call.links) == (CALLERS_SPAN, [in_headers])
    spans = spans_with(site, in_headers, "tools/call history", "tools/call")
    assert spans["tools/call history"].attributes["error.type"] == "tool_error"


@pytest.mark.parametrize("given", ["", WORD, f"00-{'0' * 32}-{CALLERS_SPAN}-01"])
def test_a_malformed_traceparent_is_ignored(site, given):
    assert site.api.get(f"{G}/status", headers={"traceparent": given}).status_code == 200


def test_probes_and_unsampled_traces_give_no_spans(site):
    (probe, sampled), (unsampled, headers) = new_trace(), new_trace()
    site.api.get("/readyz", headers=sampled)
    site.api.get(f"{G}/status", headers={"traceparent": headers["traceparent"][:-1] + "0"})
    assert site.collector.spans(probe) == site.collector.spans(unsampled) == []


def test_no_span_holds_a_users_text(site, monkeypatch):
    """Last, so that it also reads the spans of the tests above."""
    api, graph = site.api, site.memory.graph(WORD)
    api.headers.update({"x-request-id": WORD, "user-agent": WORD, "baggage": f"user={WORD}"})
    api.request(WORD.upper(), f"/{WORD}?{WORD}={WORD}")
    api.get(f"/{WORD}?{WORD}={WORD}")
    api.post(f"{G}/search", json={WORD: WORD})
    api.post("/mcp", json={"jsonrpc": "2.0", "id": WORD, "method": WORD}, headers={"accept": "*/*"})
    site.embedder.script.append((400, {"error": WORD}))
    api.post(f"{G}/search", json={"query": WORD})
    site.chat.script.append((500, {"error": WORD}))
    api.post(f"{G}/chat/completions", json={"model": WORD, "messages": [{"role": WORD, "content": WORD}]})
    for call in (lambda: graph.episode(f"no-{WORD}"), lambda: Client(site.url).graph(f"no {WORD}").status()):
        with pytest.raises(HithertoError, match=WORD):
            call()
    with monkeypatch.context() as patch:
        patch.setattr(site.llm, "script", lambda _: error(400, WORD))
        api.post(f"{G}/answer", json={"query": WORD})
        patch.setattr(site.memory._components.extractor, "extract", lambda *_: {}[WORD])
        patch.setattr(site.memory._components.retriever, "search", lambda *_: {}[WORD])
        api.post(f"{G}/episodes?wait=true", json={"episodes": [message(f"More {WORD}.")]})
        assert api.post(f"{G}/search", json={"query": WORD}).status_code == 500

    routes = list(routes_of(api.get("/openapi.json").json(), {"facts": graph.facts()[0].id}, WORD))
    # Once there is a key, every other request would be refused.
    for route in sorted(
        routes, key=lambda route: ("/keys" in route.path, route.request["method"] == "delete")
    ):
        api.request(**route.request)

    spans = site.collector.spans()
    assert len({span.attributes.get("http.route") for span in spans}) > 100
    assert {span.attributes["error.type"] for span in spans if span.failed} >= {"KeyError", "NotFound", "500"}
    assert [span for span in spans if span.free_text] == []
    assert WORD.encode() not in b"".join(site.collector.bodies).lower()
