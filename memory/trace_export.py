"""Sends spans where the OTEL_* variables say, unless the application has a tracer provider of its own."""

import atexit
import logging
import os
import sys
import threading
from contextlib import suppress
from importlib.metadata import entry_points, version
from typing import Any

from hitherto import tracing

log = logging.getLogger(__name__)

_FLUSH_SECONDS = 2.0
_OTLP = {"http/protobuf": "otlp_proto_http", "grpc": "otlp_proto_grpc"}  # the exporters' entry points

_lock = threading.Lock()
_flushing: threading.Thread | None = None


def start() -> None:
    """Does nothing unless an exporter or an endpoint is named. A wrong setting only leaves tracing off."""
    with _lock:
        if not (exporters := _exporter_names()) or tracing.own_provider or tracing.provider():
            return
        try:
            tracing.own_provider = _provider(exporters)
        except ImportError:
            log.warning("tracing is off: OTEL_* variables ask for it, so install hitherto[tracing]")
        except (LookupError, RuntimeError, ValueError) as error:
            log.warning("tracing is off: %s", error)
        else:
            atexit.register(flush)


def flush() -> None:
    """Send the spans that are waiting. The SDK's own flush would wait through a dead collector's retries."""
    global _flushing
    with _lock:
        if tracing.own_provider is None or (_flushing and _flushing.is_alive()):
            return
        thread = _flushing = threading.Thread(
            target=tracing.own_provider.force_flush, name="hitherto-spans", daemon=True
        )
        with suppress(RuntimeError):  # some releases of Python start no thread once it is exiting
            thread.start()
    if thread.is_alive():
        thread.join(_FLUSH_SECONDS)


def _exporter_names() -> list[str]:
    if _variable("SDK_DISABLED").lower() == "true":
        return []
    has_endpoint = _variable("EXPORTER_OTLP_TRACES_ENDPOINT") or _variable("EXPORTER_OTLP_ENDPOINT")
    names = _variable("TRACES_EXPORTER").lower() or ("otlp" if has_endpoint else "")
    return [name for name in map(str.strip, names.split(",")) if name not in ("", "none")]


def _provider(exporters: list[str]) -> Any:
    """The SDK reads the other variables: the sampler, the resource, headers, timeouts and queue sizes."""
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    resource = Resource.create()
    if str(resource.attributes["service.name"]).startswith("unknown_service"):
        resource = resource.merge(
            Resource({"service.name": "hitherto", "service.version": version("hitherto")})
        )
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    # The processor sends from a thread of its own, and drops spans when its queue is full.
    for exporter in [_exporter(name) for name in exporters]:
        provider.add_span_processor(BatchSpanProcessor(exporter))
    return provider


def _exporter(name: str) -> Any:
    if name == "otlp":
        protocol = _variable("EXPORTER_OTLP_TRACES_PROTOCOL") or _variable("EXPORTER_OTLP_PROTOCOL")
        if (name := _OTLP.get(protocol or "http/protobuf", "")) == "":
            raise LookupError(f"the OTLP protocol must be one of {', '.join(_OTLP)}")
    for found in entry_points(group="opentelemetry_traces_exporter", name=name):
        # Standard output carries exports, and MCP's messages.
        return found.load()(out=sys.stderr) if name == "console" else found.load()()
    if name == _OTLP["http/protobuf"]:
        raise ImportError(name)
    raise LookupError(f"no installed package has the exporter {name}")


def _variable(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip()
