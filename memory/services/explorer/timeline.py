"""The axis of time, and one entity's facts along it. A moment is in milliseconds, as the page has it."""

from collections.abc import Iterable
from math import ceil

from pydantic import BaseModel, Field

from hitherto.graph.records import Decision, Fact
from hitherto.graph.stores.rows import to_micros
from hitherto.graph_api import Graph
from hitherto.schemas.requests import Label, Times
from hitherto.schemas.validation import Time
from hitherto.services.explorer.corrections import corrections_of
from hitherto.services.explorer.view import Brief, Standing, View, by_relation, label, viewing

_MAX_STOPS = 2000
_MAX_ROWS = 60
_MAX_BARS = 8  # in one row; more are counted instead
_MAX_TRUE_BARS = 3  # that a crowded row still shows
_MAX_CLUSTERS = 300


class Axis(BaseModel):
    now: int
    changes: list[int] = Field(description="When facts began and ended. Of very many, an even sample.")
    recordings: list[int] = Field(description="When those were learned, and decisions made or undone.")


class TimelineQuery(Times):
    entity: Label
    since: Time | None = None
    until: Time | None = None


class Bar(BaseModel):
    id: str
    label: str
    text: str
    start: int
    end: int | None
    event: bool
    standing: Standing
    doubted: bool


class Row(BaseModel):
    relation: str
    incoming: bool
    total: int = Field(description="At any time.")
    bars: list[Bar]
    clusters: list[tuple[int, int, int]] = Field(description="Facts without a bar: first start, last, count.")
    earlier: int = Field(description="How many more began before `since`, and last beyond it.")


class Timeline(BaseModel):
    name: str
    rows: list[Row]
    more: int = Field(description="How many further relations there are.")


def read_axis(graph: Graph) -> Axis:
    with viewing(graph, Times()) as view:
        facts = view.reader.rows(Fact, ["valid_from", "valid_to", "recorded_at", "superseded_at"])
        decisions = view.reader.rows(Decision, ["recorded_at", "undone_at"])
    return Axis(
        now=_moment(to_micros(view.time)),
        changes=_stops(time for row in facts for time in row[:2]),
        recordings=_stops(time for row in (*facts, *decisions) for time in row[-2:]),
    )


def read_timeline(graph: Graph, query: TimelineQuery) -> Timeline:
    with viewing(graph, query) as view:
        entity = view.entity(query.entity)
        facts = view.facts_about(entity)
        # The fact that a correction states takes the place of the one that it retracts.
        corrected = corrections_of(
            view.reader, {f.ended_by for f in facts if view.standing(f) == "retracted"}
        )
        facts = [fact for fact in facts if fact.ended_by not in corrected]
        names = view.names(facts)
        groups = sorted(by_relation(facts, entity).items(), key=_row_order)
        rows = [row for _, own in groups if (row := _row(view, own, entity, names, query))]
        return Timeline(name=view.name(entity), rows=rows[:_MAX_ROWS], more=len(rows[_MAX_ROWS:]))


def _row_order(group: tuple[tuple[str, bool], list[Brief]]) -> tuple[bool, bool, int, int, str]:
    """Those that changed come first. The order does not depend on the time that is shown."""
    (relation, incoming), facts = group
    unchanged = all(fact.valid_to is None for fact in facts)
    return incoming, unchanged, -len(facts), min(fact.valid_from for fact in facts), relation


def _row(
    view: View, facts: list[Brief], entity: str, names: dict[str, str], query: TimelineQuery
) -> Row | None:
    since = to_micros(query.since) if query.since else float("-inf")
    until = to_micros(query.until) if query.until else float("inf")
    seen = sorted((f for f in facts if f.valid_from <= until and _last(f) >= since), key=_start)
    if not seen:
        return None
    bars = seen
    if len(seen) > _MAX_BARS:
        begun = [fact for fact in seen if fact.valid_from >= since]
        true = [fact for fact in seen if view.standing(fact) == "true" and fact.cardinality != "event"]
        kept = {*(begun if len(begun) <= _MAX_BARS else ()), *(true if len(true) <= _MAX_TRUE_BARS else ())}
        bars = sorted(kept, key=_start)
    starts = [fact.valid_from for fact in seen if fact not in bars]
    return Row(
        relation=facts[0].relation,
        incoming=facts[0].subject_id != entity,
        total=len(facts),
        bars=[_bar(view, fact, label(fact, entity, names)) for fact in bars],
        clusters=_clusters([_moment(start) for start in starts if start >= since]),
        earlier=sum(start < since for start in starts),
    )


def _start(fact: Brief) -> tuple[int, float, str]:
    return fact.valid_from, _last(fact), fact.id


def _last(fact: Brief) -> float:
    """Where it stops on the axis. An event is a point."""
    if fact.cardinality == "event":
        return fact.valid_from
    return float("inf") if fact.valid_to is None else fact.valid_to


def _bar(view: View, fact: Brief, label: str) -> Bar:
    return Bar(
        id=fact.id,
        label=label,
        text=fact.text[:300],
        start=_moment(fact.valid_from),
        end=None if fact.valid_to is None else _moment(fact.valid_to),
        event=fact.cardinality == "event",
        standing=view.standing(fact),
        doubted=view.is_doubted(fact),
    )


def _clusters(moments: list[int]) -> list[tuple[int, int, int]]:
    """Runs of equal size. The page joins those that are too close to tell apart."""
    size = ceil(len(moments) / _MAX_CLUSTERS) or 1
    runs = (moments[start : start + size] for start in range(0, len(moments), size))
    return [(run[0], run[-1], len(run)) for run in runs]


def _stops(times: Iterable[int | None]) -> list[int]:
    moments = sorted({_moment(time) for time in times if time is not None})
    return sorted({*moments[:: ceil(len(moments) / _MAX_STOPS) or 1], *moments[-1:]})


def _moment(micros: int) -> int:
    """Rounded up, so that the moment of a change includes the change."""
    return -(-micros // 1000)
