"""Procedures: standing instructions and how-tos. Each version is stored as a fact about the assistant."""

import time
import uuid
from typing import Any

from hitherto.errors import NotFound
from hitherto.graph.procedures import ASSISTANT, ASSISTANT_ID, PREFIX, read_procedures, relation_for
from hitherto.graph.records import Fact
from hitherto.graph.timeline.recompute import read_decisions
from hitherto.graph.timeline.support import first_and_latest
from hitherto.schemas.requests import NewFact, NewProcedure
from hitherto.schemas.responses import Deleted, Procedure
from hitherto.schemas.validation import Time, parse
from hitherto.services.access import GraphAccess
from hitherto.services.operations import operation
from hitherto.text.clean import clean


@operation("GET /procedures", "reader")
def list_procedures(
    graph: GraphAccess, as_of: Time | None = None, include_ended: bool = False
) -> list[Procedure]:
    at = as_of or graph.components.now()
    return [_show(fact) for fact in _versions(graph) if include_ended or fact.holds_at(at)]


@operation("POST /procedures", "writer")
def set_procedure(graph: GraphAccess, body: NewProcedure) -> Procedure:
    text = f"When {body.when}: {body.text}" if body.when else body.text
    episode = _add_version(graph, body.name, text, attributes={"when": body.when} if body.when else {})
    if stored := [fact for fact in _versions(graph) if episode in fact.episodes]:
        return _show(stored[0])
    raise NotFound("the procedure was deleted as it was being written")


@operation("DELETE /procedures", "writer")
def end_procedure(graph: GraphAccess, name: str) -> Deleted:
    now, relation = graph.components.now(), relation_for(clean(name))
    if not any(fact.relation == relation and fact.holds_at(now) for fact in _versions(graph)):
        raise NotFound(f"there is no procedure {name!r}")
    _add_version(graph, name, f"The procedure {name} no longer applies.", ends=True)
    return Deleted(deleted=name)


def _add_version(graph: GraphAccess, name: str, text: str, **more: Any) -> str:
    # Versions with the same time are ordered by id, so the ids must sort in order of creation.
    id = f"procedure:{time.time_ns():020}:{uuid.uuid4().hex[:8]}"
    fields = {"subject": ASSISTANT, "relation": relation_for(name), "object": name, "cardinality": "single"}
    fact = parse(NewFact, {"id": id, "text": text, **fields})
    return graph.enqueue([fact.to_record(graph.components.now(), **more)], wait=True).ids[0]


def _versions(graph: GraphAccess) -> list[Fact]:
    with graph.read() as reader:
        return read_procedures(reader, read_decisions(reader).entity(ASSISTANT_ID))


def _show(fact: Fact) -> Procedure:
    when = fact.attributes.get("when")
    when = when if isinstance(when, str) else None
    return Procedure(
        name=fact.relation.removeprefix(PREFIX),
        text=fact.text.removeprefix(f"When {when}: "),
        when=when,
        valid_from=fact.valid_from,
        valid_to=fact.valid_to,
        fact=fact.id,
        episodes=first_and_latest(fact.episodes),
    )
