"""Routes that read a graph."""

from typing import Annotated

from fastapi import APIRouter, Query

from hitherto import Context, Entity, Episode, Fact, History, Results
from hitherto.inputs import ContextQuery, Search, Times
from hitherto.serve.http.context import GRAPH, ReadGraph
from hitherto.validation import Time

router = APIRouter(prefix=GRAPH, tags=["Reading"])


@router.post("/search")
def search(graph: ReadGraph, body: Search) -> Results:
    """Rank facts (by default those true now), episodes or entities."""
    return graph.search(**{name: getattr(body, name) for name in body.model_fields_set})


@router.post("/context")
def context(graph: ReadGraph, body: ContextQuery) -> Context:
    """A block of dated facts and episodes for a prompt."""
    return graph.context(**{name: getattr(body, name) for name in body.model_fields_set})


@router.get("/facts")
def list_facts(graph: ReadGraph, times: Annotated[Times, Query()]) -> list[Fact]:
    """Every fact, the ended ones too; with `as_of`, only those true then."""
    return graph.facts(as_of=times.as_of, known_at=times.known_at)


@router.get("/facts/{id}")
def get_fact(graph: ReadGraph, id: str) -> Fact:
    """One fact, with the words that it rests on and those that ended it."""
    return graph.fact(id)


@router.get("/episodes/{id}")
def get_episode(graph: ReadGraph, id: str) -> Episode:
    return graph.episode(id)


@router.get("/entities")
def list_entities(graph: ReadGraph) -> list[Entity]:
    return graph.entities()


@router.get("/history")
def history(graph: ReadGraph, entity: str, known_at: Time | None = None) -> History:
    """What changed about an entity (a name, alias or id), when, and on whose word."""
    return graph.history(entity, known_at=known_at)
