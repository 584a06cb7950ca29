"""Routes that read a graph."""

from typing import Annotated

from fastapi import APIRouter, Query

from hitherto import Context, Entity, Episode, Fact, History, Results
from hitherto.inputs import ContextQuery, Search, Times
from hitherto.serve.http.context import GRAPH, TheGraph
from hitherto.validation import Time

router = APIRouter(prefix=GRAPH, tags=["Reading"])


@router.post("/search")
def search(graph: TheGraph, body: Search) -> Results:
    """Rank facts (by default those true now), episodes or entities."""
    return graph.search(**{name: getattr(body, name) for name in body.model_fields_set})


@router.post("/context")
def context(graph: TheGraph, body: ContextQuery) -> Context:
    """A block of dated facts and episodes for a prompt."""
    return graph.context(**{name: getattr(body, name) for name in body.model_fields_set})


@router.get("/facts")
def list_facts(graph: TheGraph, times: Annotated[Times, Query()]) -> list[Fact]:
    """Every fact, the ended ones too; with `as_of`, only those true then."""
    return graph.facts(as_of=times.as_of, known_at=times.known_at)


@router.get("/facts/{id}")
def get_fact(graph: TheGraph, id: str) -> Fact:
    """One fact, with the words that it rests on and those that ended it."""
    return graph.fact(id)


@router.get("/episodes/{id}")
def get_episode(graph: TheGraph, id: str) -> Episode:
    return graph.episode(id)


@router.get("/entities")
def list_entities(graph: TheGraph) -> list[Entity]:
    return graph.entities()


@router.get("/history")
def history(graph: TheGraph, entity: str, known_at: Time | None = None) -> History:
    """What changed about an entity (a name, alias or id), when, and on whose word."""
    return graph.history(entity, known_at=known_at)
