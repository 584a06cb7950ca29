"""An OTLP/HTTP collector on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest

from hitherto import trace_export, tracing
from support.loopback import LoopbackServer


class Collector(LoopbackServer):
    """`bodies` has every byte that it was sent. It answers nothing while `answering` is clear."""

    def __init__(self):
        self.bodies, self.headers = [], []
        self.asked, self.answering = threading.Event(), threading.Event()
        self.answering.set()
        super().__init__(_Handler)

    def __exit__(self, *_):
        self.answering.set()
        super().__exit__()

    def spans(self, trace=None):
        """Those of one trace, or all. A span's `path` has its ancestors' names and then its own."""
        from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

        if tracing.own_provider:
            tracing.own_provider.force_flush()
        sent = [r for body in self.bodies for r in ExportTraceServiceRequest.FromString(body).resource_spans]
        read = (_read(span, r.resource) for r in sent for scope in r.scope_spans for span in scope.spans)
        spans = {span.id: span for span in read if trace in (None, span.trace)}

        def path(span):
            return [*path(spans[span.parent]), span.name] if span.parent in spans else [span.name]

        for span in spans.values():
            span.path = path(span)
        return list(spans.values())


@contextmanager
def exporting_to(url, **variables):
    """Tracing is on in this process, as the standard variables turn it on."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in ({"OTEL_EXPORTER_OTLP_ENDPOINT": url} | variables).items():
            patch.setenv(name, value)
        patch.setattr(tracing, "own_provider", None)
        trace_export.start()
        try:
            yield
        finally:
            if tracing.own_provider:
                tracing.own_provider.shutdown()


def _read(span, resource):
    return SimpleNamespace(
        name=span.name,
        id=span.span_id.hex(),
        trace=span.trace_id.hex(),
        parent=span.parent_span_id.hex(),
        links=[link.trace_id.hex() for link in span.links],
        attributes=_values(span.attributes),
        service=_values(resource.attributes)["service.name"],
        failed=span.status.code == span.status.STATUS_CODE_ERROR,
        free_text=[*filter(None, [span.status.message]), *span.events],
    )


def _values(attributes):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        owner = self.server.owner
        owner.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
        owner.headers.append(self.headers)
        owner.asked.set()
        owner.answering.wait(60)
        self.send_response(200 if self.path == "/v1/traces" else 404)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
