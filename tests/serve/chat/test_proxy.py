"""The chat proxy, between real clients and a scripted or a real model."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import httpx
import openai
import pytest

from hitherto import ConfigurationError, Memory, Unavailable
from hitherto.auth import keys
from hitherto.serve.http.upstream import Upstream
from hitherto.settings import read_settings
from support import llama
from support.chat_server import REPLY, ChatServer
from support.fakes import TableExtractor, WordEmbedder
from support.needs import need
from support.server import bearer, client_of

HOME = {"subject": "Mia", "relation": "lives in", "object": "Leeds"}
ASKED = {"model": "m", "messages": [{"role": "user", "content": "Where does Mia live?"}]}
KEY = "the-operators-own-long-key"


def open_memory(folder, **settings):
    parts = {"embedder": WordEmbedder(size=256), "extractor": TableExtractor()}
    return Memory(folder, workers=1, **parts, **{"chat_memory_seconds": 60} | settings)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with ChatServer() as model:
        settings = {"chat_url": f"{model.url}/v1/", "chat_key": "theirs", "admin_key": KEY}
        memory = open_memory(tmp_path_factory.mktemp("proxy"), **settings)
        reader = memory.create_key("reader")
        with client_of(memory) as api:
            api.headers.update(bearer(KEY))
            yield SimpleNamespace(model=model, memory=memory, api=api, reader=reader)


def said(graph):
    graph.wait()
    return [episode.content for episode in graph.episodes().episodes if episode.kind == "message"]


def test_the_openai_package_needs_only_the_base_url(site):
    (mia := site.memory.graph("mia")).add_facts([HOME])
    with openai.OpenAI(base_url=f"{site.api.base_url}/v1/graphs/mia", api_key=KEY, project="p") as client:
        assert [model.id for model in client.models.list()] == ["m"]
        reply = client.chat.completions.create(**ASKED, extra_body={"top_k": 3}).choices[0].message
        sent = site.model.bodies[-1]
        assert sent["top_k"] == 3 and "Leeds" in sent["messages"][0]["content"]
        history = [*ASKED["messages"], reply, {"role": "user", "content": "Sure?"}]
        chunks = client.chat.completions.create(model="m", messages=history, stream=True)
        assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == REPLY
    headers = site.model.headers[-1]
    assert headers["authorization"] == "Bearer theirs" and not {"cookie", "openai-project"} & headers.keys()
    assert said(mia) == ["Where does Mia live?", REPLY, "Sure?", REPLY]
    assert len(mia.threads().threads) == 1


def test_a_stream_is_passed_on_as_it_comes(site):
    site.model.go_on.clear()
    request = {"json": ASKED | {"stream": True}, "headers": {"Hitherto-Thread": "t%3A1"}}
    with site.api.stream("POST", "/v1/graphs/new/chat/completions", **request) as reply:
        pieces = reply.iter_bytes()
        first = next(pieces)
        site.model.go_on.set()
        assert b"bien" not in first and first + b"".join(pieces) == site.model.sent
    assert site.model.bodies[-1] == request["json"]
    assert len(said(site.memory.graph("new"))) == len(
        site.memory.graph("new").thread("t:1").messages().episodes
    )


def test_a_stream_that_breaks_does_not_look_complete(site):
    with pytest.raises(httpx.RemoteProtocolError):
        site.api.post("/v1/graphs/cut/chat/completions", json=ASKED | {"model": "broken", "stream": True})


def test_an_error_is_passed_on_and_stores_nothing(site):
    site.model.script.append((429, {"error": {"message": "slow"}}))
    reply = site.api.post("/v1/graphs/erring/chat/completions", json=ASKED)
    assert (reply.status_code, reply.content, reply.headers["retry-after"]) == (429, site.model.sent, "7")
    assert "set-cookie" not in reply.headers and "erring" not in site.memory.graphs()


def test_a_refused_request_never_reaches_the_model(site):
    calls, path = len(site.model.bodies), "/v1/graphs/mia/chat/completions"
    assert site.api.post(path, json=ASKED, headers=bearer(site.reader)).status_code == 403
    assert site.api.post(path, json=ASKED, headers={"Hitherto-Thread": ".."}).status_code == 422
    assert site.api.post(path, content=b"[").status_code == 422
    assert len(site.model.bodies) == calls


def test_the_chat_goes_on_without_its_memory(site, monkeypatch):
    def fail(*_):
        raise Unavailable("down")

    site.memory.graph("down").add_facts([HOME])
    monkeypatch.setattr(site.memory._components.retriever, "context", fail)
    assert site.api.post("/v1/graphs/down/chat/completions", json=ASKED).status_code == 200
    assert site.model.bodies[-1] == ASKED
    assert 'hitherto_failures_total{kind="chat_recall"} 1.0' in site.api.get("/metrics").text


@pytest.mark.parametrize("outage", ["fails", "hangs"])
def test_the_chat_goes_on_without_its_store_but_keys_are_still_checked(site, tmp_path, outage):
    memory = open_memory(tmp_path, chat_url=f"{site.model.url}/v1", chat_memory_seconds=0.2)
    memory.graph("mia").add_facts([HOME])
    store, noticed, back = memory._components.store, threading.Event(), threading.Event()
    find_graph, reads = store.find_graph, threading.Semaphore(0)

    def counted(*arguments):
        reads.release()
        return find_graph(*arguments)

    def away(*_):
        noticed.set()
        if outage == "hangs":
            back.wait(60)
        raise Unavailable("down")

    def chat(key, graph="mia"):
        return api.post(f"/v1/graphs/{graph}/chat/completions", json=ASKED, headers=bearer(key)).status_code

    mine, revoked = memory.create_key(graphs=["mia"]), memory.create_key()
    with client_of(memory) as api:
        api.get("/v1/graphs", headers=bearer(revoked)).raise_for_status()
        memory.revoke_key(revoked.id)  # and no request comes between this and the outage
        store.find_graph = counted
        assert reads.acquire(timeout=60) and reads.acquire(timeout=60)
        store.find_graph = away
        assert noticed.wait(60)
        time.sleep(keys.TRUST_SECONDS)
        assert [chat(mine), chat(mine, "bob"), chat(revoked), chat("guess")] == [200, 403, 401, 401]
        assert site.model.bodies[-1] == ASKED
        memory._components.settings.chat_grace_seconds = 0
        assert chat(mine) == 503
        store.find_graph = find_graph
        back.set()
        assert said(memory.graph("mia")) == []


@pytest.mark.parametrize(("own_url", "authorization"), [(False, "Bearer extraction"), (True, None)])
def test_the_extraction_models_key_goes_only_to_its_own_url(site, own_url, authorization):
    url = f"{site.model.url}/v1"
    settings = read_settings(llm_url=url, llm_key="extraction", chat_url=url if own_url else None)

    async def main():
        upstream = Upstream(settings)
        await (await upstream.send("POST", "/chat/completions", b"{}")).aread()
        await upstream.close()

    asyncio.run(main())
    assert site.model.headers[-1].get("authorization") == authorization


def test_a_missing_or_unreachable_model_is_named():
    with pytest.raises(ConfigurationError, match="HITHERTO_CHAT_URL"):
        Upstream(read_settings()).check()
    with pytest.raises(ConfigurationError, match="chat_url"):
        read_settings(chat_url="localhost:8000")
    with socket.socket() as closed, pytest.raises(Unavailable, match="did not answer"):
        closed.bind(("127.0.0.1", 0))
        upstream = Upstream(read_settings(chat_url=f"http://127.0.0.1:{closed.getsockname()[1]}"))
        asyncio.run(upstream.send("GET", "/models"))


@pytest.mark.full
def test_the_npm_package(site, tmp_path):
    packages = Path(__file__).parents[3] / ".cache/openai-node/node_modules"
    need(packages.exists() and shutil.which("node"), "run .ci/openai to install the npm package")
    (tmp_path / "node_modules").symlink_to(packages)
    script = shutil.copy(Path(__file__).with_name("openai_client.mjs"), tmp_path)
    (graph := site.memory.graph("node")).add_facts([HOME])
    command = ["node", script, f"{site.api.base_url}/v1/graphs/node", KEY]
    done = subprocess.run(command, env={"PATH": os.environ["PATH"]}, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {"models": ["m"], "whole": REPLY, "streamed": REPLY}
    assert "Leeds" in site.model.bodies[-1]["messages"][-1]["content"]
    assert said(graph) == ["Where does Mia live?", REPLY, "Is Mia sure?", REPLY]


@pytest.mark.full
def test_a_chat_with_llama_cpp(tmp_path):
    need(llama.SERVER.exists() and llama.MODEL.exists(), "run .ci/llama to install llama.cpp")
    request = ASKED | {"max_tokens": 8, "temperature": 0}
    with llama.llama_server() as url, client_of(memory := open_memory(tmp_path, chat_url=url)) as api:
        (mia := memory.graph("mia")).add_facts([HOME])
        plain = httpx.post(f"{url}/chat/completions", json=request, trust_env=False, timeout=300).json()
        with openai.OpenAI(base_url=f"{api.base_url}/v1/graphs/mia", api_key="none") as client:
            *chunks, last = client.chat.completions.create(
                **request, stream=True, stream_options={"include_usage": True}
            )
        reply = "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)
        assert last.usage.prompt_tokens > plain["usage"]["prompt_tokens"]
        assert said(mia) == ["Where does Mia live?", reply.strip()]
