"""Prometheus metrics. No label holds the name of a project, a graph or a key."""

from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from hitherto import HithertoError, Memory
from hitherto import metrics as core_metrics
from hitherto.services import hosting

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120)
COUNTERS: dict[core_metrics.Counter, str] = {
    "failures": "Work that went wrong.",
    "usage": "Language model calls and tokens, and claims that were dropped.",
    "index_cache": "Uses of a search index, by what had to be done to it first.",
    "episodes": "Episodes that were embedded, or read.",
}


class Metrics:
    """Counts what this process does. It gets the core's metrics while it is in their `listeners`."""

    def __init__(self, memory: Memory) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(_StateCollector(memory))
        self._requests = Counter(
            "hitherto_requests", "Requests answered.", ["method", "route", "status"], registry=registry
        )
        self._request_seconds = _histogram("request", "Time to answer.", ["method", "route"], registry)
        stages = _histogram("stage", "Time in a stage of a query or of ingestion.", ["stage"], registry)
        self._stage_seconds = cache(stages.labels)  # a look-up by label is slower than the count itself
        self._counters = {
            name: cache(Counter(f"hitherto_{name}", meaning, ["kind"], registry=registry).labels)
            for name, meaning in COUNTERS.items()
        }

    def requested(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._request_seconds.labels(method, route).observe(seconds)

    def timed(self, stage: str, seconds: float) -> None:
        self._stage_seconds(stage).observe(seconds)

    def counted(self, counter: core_metrics.Counter, kind: str, amount: int) -> None:
        self._counters[counter](kind).inc(max(amount, 0))


class _StateCollector(Collector):
    """Read at each scrape. The backlog is the store's, so every replica gives the same figures."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def collect(self) -> Iterator[Metric]:
        yield _gauge(
            "index_cache_bytes", "Memory held by search indexes.", hosting.index_cache_bytes(self._memory)
        )
        try:
            backlog = hosting.backlog(self._memory)
        except HithertoError:
            backlog = None
        yield _gauge("store_up", "Whether the store answers.", backlog is not None)
        if backlog:
            yield _gauge("backlog_episodes", "Episodes waiting to be read.", backlog.episodes)
            yield _gauge("backlog_graphs", "Graphs that have such episodes.", backlog.graphs)
            yield _gauge("backlog_age_seconds", "How long the oldest has waited.", backlog.oldest_seconds)
            yield _gauge("stuck_graphs", "Graphs whose queue has stopped moving.", backlog.stuck_graphs)


def _histogram(name: str, meaning: str, labels: list[str], registry: CollectorRegistry) -> Histogram:
    return Histogram(f"hitherto_{name}_seconds", meaning, labels, buckets=BUCKETS, registry=registry)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"hitherto_{name}", meaning, value)
