"""Tracing in a library: what turns it on, and what it must never cost."""

import os
import subprocess
import sys

import pytest

from hitherto import Memory, trace_export, tracing
from support.collector import Collector, exporting_to
from support.fakes import TableExtractor, WordEmbedder

USE = """
import sys
from hitherto import Memory
from support.fakes import TableExtractor, WordEmbedder

def use():
    with Memory(sys.argv[1], embedder=WordEmbedder(), extractor=TableExtractor()) as memory:
        memory.graph("mia").add("Mia | keeps | Geese")
        memory.graph("mia").context("geese")
"""


def run(program, folder, **variables):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | variables
    done = subprocess.run([sys.executable, "-c", USE + program, folder], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done


def open_memory(folder, **settings):
    return Memory(folder, embedder=WordEmbedder(), extractor=TableExtractor(), **settings)


@pytest.mark.full
def test_off_it_imports_nothing(tmp_path):
    run("use(); assert not [name for name in sys.modules if 'opentelemetry' in name]", tmp_path)


@pytest.mark.full
def test_spans_go_to_the_applications_provider_under_its_current_span(tmp_path):
    program = """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

trace.set_tracer_provider(provider := TracerProvider())
provider.add_span_processor(SimpleSpanProcessor(exporter := InMemorySpanExporter()))
with trace.get_tracer("app").start_as_current_span("turn") as turn:
    use()
print(*(span.name for span in exporter.get_finished_spans() if span.parent == turn.context))
"""
    with Collector() as collector:
        done = run(program, tmp_path, OTEL_EXPORTER_OTLP_ENDPOINT=collector.url)
    assert done.stdout.split() == [b"hitherto.add_episodes", b"hitherto.context"]
    assert collector.bodies == []


@pytest.mark.full
def test_a_program_sends_its_last_spans_and_keeps_them_off_standard_output(tmp_path):
    with Collector() as collector:
        variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_SERVICE_NAME": "agent"}
        done = run("use()", tmp_path, OTEL_TRACES_EXPORTER="otlp,console", **variables)
        assert ("hitherto.context", "agent") in {(span.name, span.service) for span in collector.spans()}
    assert not done.stdout and b"hitherto.context" in done.stderr


@pytest.mark.parametrize(
    ("name", "value", "warning"),
    [
        ("OTEL_SDK_DISABLED", "true", ""),
        ("OTEL_TRACES_EXPORTER", "none", ""),
        ("OTEL_PYTHON_DISABLED_INSTRUMENTATIONS", "redis, hitherto", ""),
        ("OTEL_TRACES_EXPORTER", "pigeon", "no installed package has the exporter pigeon"),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json", "must be one of"),
        ("OTEL_BSP_MAX_QUEUE_SIZE", "-1", "tracing is off"),
    ],
)
def test_what_leaves_it_off(name, value, warning, caplog):
    with Collector() as collector, exporting_to(collector.url, **{name: value}):
        assert tracing.provider() is None
    assert warning in caplog.text and bool(warning) == bool(caplog.text)


def test_without_the_extra_it_says_what_to_install(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk.resources", None)
    with Collector() as collector, exporting_to(collector.url):
        assert tracing.provider() is None
    assert "hitherto[tracing]" in caplog.text


def test_a_collector_that_never_answers_holds_up_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(trace_export, "_FLUSH_SECONDS", 0.01)
    small = {"OTEL_BSP_MAX_QUEUE_SIZE": "4", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "2"}
    with Collector() as collector, exporting_to(collector.url, OTEL_EXPORTER_OTLP_TIMEOUT="60", **small):
        collector.answering.clear()
        with open_memory(tmp_path) as memory:
            memory.graph("mia").add("Mia | keeps | Geese")
            assert collector.asked.wait(60)
            assert all("Geese" in memory.graph("mia").context("geese").text for _ in range(5))
        assert len(collector.bodies) == 1  # all of that happened during the first export
        collector.answering.set()


def test_a_batch_joins_its_first_request_and_is_linked_to_the_others(tmp_path):
    with Collector() as collector, exporting_to(collector.url):
        with open_memory(tmp_path, workers=0) as memory:
            for bird in ("Geese", "Ducks"):
                memory.graph("mia").add(f"Mia | keeps | {bird}", wait=False)
        with open_memory(tmp_path) as memory:
            memory.graph("mia").wait()
        spans = collector.spans()
    first, second = (span.trace for span in spans if span.name == "hitherto.queued")
    batches = [(span.trace, span.links) for span in spans if span.name.endswith("_batch")]
    assert batches == [(first, [second])] * 2


def test_the_models_in_this_process_have_spans(memory):
    with Collector() as collector, exporting_to(collector.url):
        memory.graph("mia").add("I love my Nike shoes.", speaker="Mia", at="2025-01-01")
        memory.graph("mia").add("I sent the Nike shoes back.", speaker="Mia", at="2025-02-01")
        names = {span.name for span in collector.spans()}
    judged = {"judge_kinds hitherto-judge", "judge_verdicts hitherto-judge"}
    assert names >= {"embeddings Xenova/all-MiniLM-L6-v2", *judged}
    assert b"nike" not in b"".join(collector.bodies).lower()
