import socket

import pytest
from fastapi.responses import JSONResponse, PlainTextResponse
from typer.testing import CliRunner

from hitherto import ConfigurationError, HithertoError, InvalidInput, Memory, Unavailable
from hitherto.serve.cli.smoke import commands
from hitherto.serve.http import server
from support.server import serving

KEY = "a-key-of-twenty-characters"


def smoke(*arguments):
    return CliRunner().invoke(commands, list(arguments))


def failure(result):
    assert isinstance(result.exception, HithertoError), result.output
    assert "works" not in result.output
    return str(result.exception)


@pytest.fixture
def gateway(monkeypatch):
    """Puts a function before the real app, as a proxy would stand. It may answer a request itself."""
    create_app = server.create_app

    def install(answer):
        def create(*arguments, **options):
            app = create_app(*arguments, **options)

            @app.middleware("http")
            async def intercept(request, forward):
                return answer(request) or await forward(request)

            return app

        monkeypatch.setattr(server, "create_app", create)

    return install


def test_a_working_server_passes_and_keeps_only_its_own_graphs(memory, graph):
    graph.add("I live in Bath.", speaker="Ada")
    before = graph.status()
    with serving(memory) as url:
        result = smoke(f"{url}/")
        assert result.exception is None
        assert memory.graphs() == ["test"]
        assert graph.status() == before
    assert result.output.count("ok  ") == 7
    assert result.output.endswith("The deployment works.\n")


def test_the_key_is_sent_as_a_bearer_token(tmp_path, embedder, monkeypatch):
    monkeypatch.setenv("HITHERTO_ADMIN_KEY", KEY)
    memory = Memory(tmp_path, embedder=embedder)
    with serving(memory) as url:
        assert "HTTP 401: set HITHERTO_KEY" in failure(smoke(url))
        monkeypatch.setenv("HITHERTO_KEY", f"{KEY}\n")
        result = smoke(url)
    assert result.exception is None
    assert KEY not in result.output


def test_a_deployment_with_no_workers_fails_and_is_cleaned(tmp_path, embedder):
    memory = Memory(tmp_path, embedder=embedder, workers=0)
    with serving(memory) as url:
        assert "is an ingest worker running?" in failure(smoke(url, "--timeout", "1"))
        assert memory.graphs() == []


def test_a_search_that_falls_back_is_a_failure(tmp_path, embedder):
    class Down:
        def score(self, query, texts):
            raise Unavailable("the reranker is down")

    memory = Memory(tmp_path, embedder=embedder, reranker=Down(), recipe="thorough")
    with serving(memory) as url:
        assert "without the reranker" in failure(smoke(url))
        assert memory.graphs() == []


def test_a_graph_that_cannot_be_deleted_is_named(memory, gateway):
    gateway(lambda request: PlainTextResponse("no", 503) if request.method == "DELETE" else None)
    with serving(memory) as url:
        result = smoke(url)
        [left] = memory.graphs()
    assert "could not delete the message: HTTP 503" in failure(result)
    assert left in result.output


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (PlainTextResponse("<html>"), "not a Hitherto server's"),
        (JSONResponse([]), "not a Hitherto server's"),
        (JSONResponse({"status": "degraded", "problems": ["no LLM"]}), "degraded: no LLM"),
        (PlainTextResponse("", 307, {"location": "/elsewhere"}), "HTTP 307"),
    ],
)
def test_nothing_is_written_unless_the_probes_pass(memory, gateway, reply, message):
    gateway(lambda request: reply if request.url.path == "/healthz" else None)
    with serving(memory) as url:
        assert message in failure(smoke(url))
        assert memory.graphs() == []


def test_a_closed_port_is_reported():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        result = smoke(f"http://127.0.0.1:{reserved.getsockname()[1]}")
    assert "could not answer probes: no answer" in failure(result)


@pytest.mark.parametrize(
    "url", ["127.0.0.1:1", "ftp://127.0.0.1:1", "http://", "http://[", "http://me:secret@127.0.0.1:1"]
)
def test_a_bad_url_is_refused_without_being_repeated(url):
    error = smoke(url).exception
    assert isinstance(error, InvalidInput)
    assert "secret" not in str(error)


def test_a_key_that_cannot_be_a_header_is_not_repeated(memory, monkeypatch):
    monkeypatch.setenv("HITHERTO_KEY", "secret\nsecond line")
    with serving(memory) as url:
        error = smoke(url).exception
    assert isinstance(error, ConfigurationError)
    assert "secret" not in str(error)
