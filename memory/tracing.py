"""OpenTelemetry spans from the core. With no tracer provider they do nothing, and nothing is imported.

A span's name and attributes are fixed words, numbers, the names of configured models, or ids that we made.
They are never a caller's text, and an exception's message may quote that, so only its class is recorded.
"""

import os
import sys
import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any, Literal

Attributes = Mapping[str, str | int]
Kind = Literal["INTERNAL", "SERVER", "CLIENT"]
Origin = Mapping[str, str]  # names a span, as the headers traceparent and tracestate do

ORIGIN_HEADERS = ("traceparent", "tracestate")
_MAX_HANDED_OVER = 20_000

# Used if the application has no provider. It is never made the global one, since other libraries would then
# send their spans through it, with URLs and error messages in them.
own_provider: Any = None

_handed_over: OrderedDict[Hashable, Origin] = OrderedDict()
_lock = threading.Lock()


class Span:
    def __init__(self, recording: Any = None) -> None:
        self._recording = recording

    def set(self, attributes: Attributes) -> None:
        if self._recording:
            self._recording.set_attributes(attributes)

    def rename(self, name: str) -> None:
        if self._recording:
            self._recording.update_name(name)

    def fail(self, error_type: str) -> None:
        if self._recording:
            from opentelemetry.trace import StatusCode

            self._recording.set_attribute("error.type", error_type)
            self._recording.set_status(StatusCode.ERROR)


_NO_SPAN = nullcontext(Span())


def provider() -> Any:
    """The application's provider, or else our own. None while tracing is off."""
    # An application that has set one has imported the API. Another thread may be halfway through that.
    api: Any = sys.modules.get("opentelemetry.trace")
    if not hasattr(api, "get_tracer_provider"):
        return None
    given = api.get_tracer_provider()
    found = own_provider if isinstance(given, api.ProxyTracerProvider) else given
    return None if found is None or _is_disabled() else found


def span(
    name: str, attributes: Attributes | None = None, kind: Kind = "INTERNAL", origins: Sequence[Origin] = ()
) -> AbstractContextManager[Span]:
    """A child of the current span. With `origins`, a child of the first, linked to the others."""
    found = provider()
    return _NO_SPAN if found is None else _recorded(found, name, attributes, kind, origins)


def model_span(
    operation: str, model: str, inputs: int = 1, remote: bool = False
) -> AbstractContextManager[Span]:
    """A call to a model, named by OpenTelemetry's conventions for generative AI."""
    attributes: dict[str, str | int] = {"gen_ai.operation.name": operation, "hitherto.inputs": inputs}
    attributes |= {"gen_ai.request.model": model} if model else {}
    return span(f"{operation} {model}".strip(), attributes, "CLIENT" if remote else "INTERNAL")


def add(name: str, amount: int) -> None:
    """Add to a count in the current span."""
    if provider() is not None:
        from opentelemetry.trace import get_current_span

        current = get_current_span()
        current.set_attribute(name, getattr(current, "attributes", {}).get(name, 0) + amount)


def origin() -> Origin:
    """The current span, for work that goes on in another thread or process. Empty if there is none."""
    headers: dict[str, str] = {}
    if provider() is not None:
        _propagator().inject(headers)
    return headers


def outside_headers() -> dict[str, str]:
    """For a model's server, which may be a third party's: the ids alone, without a caller's tracestate."""
    return {name: value for name, value in origin().items() if name == "traceparent"}


@contextmanager
def resumed(origins: Sequence[Origin]) -> Iterator[None]:
    """Spans that begin inside are children of the first origin, if there is one."""
    if not origins:
        yield
        return
    from opentelemetry import context

    token = context.attach(_propagator().extract(origins[0]))
    try:
        yield
    finally:
        context.detach(token)


def hand_over(keys: Iterable[Hashable]) -> None:
    """Keep the current span as the origin of some background work. Only this process can find it."""
    if current := origin():
        with _lock:
            for key in keys:
                _handed_over[key] = current
                _handed_over.move_to_end(key)
            while len(_handed_over) > _MAX_HANDED_OVER:
                _handed_over.popitem(last=False)


def take_over(keys: Iterable[Hashable], keep: bool = False) -> list[Origin]:
    """The distinct origins of this work. With `keep`, they stay for its next step."""
    if not _handed_over:
        return []
    with _lock:
        found = [(_handed_over.get if keep else _handed_over.pop)(key, None) for key in keys]
    return list({each["traceparent"]: each for each in found if each}.values())


@contextmanager
def _recorded(
    provider: Any, name: str, attributes: Attributes | None, kind: Kind, origins: Sequence[Origin]
) -> Iterator[Span]:
    from opentelemetry import context, trace

    # An origin that is missing or malformed gives an empty context, and so starts a new trace.
    parent, *others = [_propagator().extract(each, context.Context()) for each in origins] or [None]
    linked = (trace.get_current_span(each).get_span_context() for each in others)
    with _tracer(provider).start_as_current_span(
        name,
        parent,
        trace.SpanKind[kind],
        attributes,
        [trace.Link(each) for each in linked if each.is_valid],
        record_exception=False,
        set_status_on_exception=False,
    ) as recording:
        current = Span(recording)
        try:
            yield current
        except Exception as error:
            current.fail(type(error).__name__)
            raise


@cache
def _tracer(provider: Any) -> Any:
    return provider.get_tracer("hitherto")


@cache
def _propagator() -> Any:
    """W3C's trace context alone. The usual set also carries baggage, which is free text."""
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    return TraceContextTextMapPropagator()


def _is_disabled() -> bool:
    names = os.environ.get("OTEL_PYTHON_DISABLED_INSTRUMENTATIONS", "")
    return "hitherto" in map(str.strip, names.split(","))
