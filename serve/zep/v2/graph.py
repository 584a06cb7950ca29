"""Adding to a graph, and searching it."""

from typing import Annotated, Literal

from pydantic import Field

from hitherto import Memory
from hitherto.schemas.requests import Fields
from hitherto.schemas.validation import End, Input, Time
from hitherto.serve.http.dependencies import ReadMemory, WriteMemory
from hitherto.serve.zep.v2 import shapes
from hitherto.serve.zep.v2.shapes import Target
from hitherto.serve.zep.wire import make_router
from hitherto.services.zep import context, direct_writes, episodes, nodes, search, tasks
from hitherto.services.zep.fields import Json, Short, Shorts, convert, refuse
from hitherto.services.zep.filters import OF_LABELS

router = make_router("v2")

_RANKING = ("reranker", "mmr_lambda", "center_node_uuid", "bfs_origin_node_uuids")
_BUDGET, _HITS = 2500, 10


class DatedData(Input):
    data: str
    type: Literal["text", "json", "message"]
    created_at: Time | None = None
    metadata: Fields | None = None
    source_description: Short | None = None


class Destination(Target):
    document_id: Short | None = None
    strict_ontology: bool | None = Field(None, description="Must not be true.")

    def add(self, memory: Memory, items: list[DatedData]) -> list[Json]:
        episodes.check_strict(self.strict_ontology)
        given = [
            convert(item, episodes.Data, reference_time=item.created_at, document_id=self.document_id)
            for item in items
        ]
        added, task = episodes.add_data(self.graph(memory), given, None)
        return [shapes.episode(episode) | {"task_id": task["uuid"]} for episode in added]


class OneEpisode(Destination, DatedData):
    pass


class ManyEpisodes(Destination):
    episodes: list[DatedData] = Field(min_length=1, max_length=tasks.MAX_EPISODES)


class TargetedNodes(Target):
    nodes: list[direct_writes.NewNode] = Field(min_length=1, max_length=100)


class FactTriple(Target):
    fact: str
    fact_name: str
    source_node_name: str | None = None
    source_node_uuid: str | None = None
    source_node_labels: Shorts | None = None
    source_node_summary: str | None = None
    source_node_attributes: Fields | None = None
    target_node_name: str | None = None
    target_node_uuid: str | None = None
    target_node_labels: Shorts | None = None
    target_node_summary: str | None = None
    target_node_attributes: Fields | None = None
    edge_attributes: Fields | None = None
    metadata: Fields | None = None
    created_at: Time | None = Field(None, description="When it was said, which stands in for `valid_at`.")
    valid_at: Time | None = None
    invalid_at: End = None
    expired_at: Time | None = Field(None, description="Not supported.")


class ScopedSearch(Target, search.Ranking):
    scope: Literal[search.Scope, "auto"] | None = None
    limit: Annotated[int, Field(ge=1, le=search.MAX_HITS)] | None = None
    search_filters: shapes.SearchFilters | None = None
    max_characters: context.Budget | None = Field(None, description="For the scope auto.")
    return_raw_results: bool | None = Field(None, description="For the scope auto.")


@router.post("/graph/search")
def search_graph(memory: ReadMemory, body: ScopedSearch) -> Json:
    zep, filters, scope = (
        body.graph(memory),
        shapes.modern_filters(body.search_filters),
        body.scope or "edges",
    )
    if scope == "auto":
        refuse(**{f"{name}, with the scope auto": getattr(body, name) for name in ("limit", *_RANKING)})
        options = {
            "max_characters": body.max_characters or _BUDGET,
            "include_results": body.return_raw_results,
        }
        made = context.block(zep, convert(body, context.ZepContext, filters=filters, **options))
        results = made.get("results", {}).items()
        return {"context": made["context"]} | {
            name: list(map(shapes.SCOPES[name], own)) for name, own in results
        }
    refuse(**{"max_characters, outside the scope auto": body.max_characters})
    filters = search.check_filters(scope, filters, *OF_LABELS * (scope == "edges"))
    found, _ = search.ranked(zep, scope, body, filters).slice(0, body.limit or _HITS, "asc")
    return {name: [] for name in shapes.SCOPES} | {scope: list(map(shapes.SCOPES[scope], found))}


@router.post("/graph", status_code=202)
def add_episode(memory: WriteMemory, body: OneEpisode) -> Json:
    return body.add(memory, [body])[0]


@router.post("/graph-batch", status_code=202)
def add_episodes(memory: WriteMemory, body: ManyEpisodes) -> list[Json]:
    return body.add(memory, body.episodes)


@router.post("/graph/nodes")
def add_nodes(memory: WriteMemory, body: TargetedNodes) -> Json:
    added, task = direct_writes.add_nodes(body.graph(memory), body.nodes, None)
    return {"nodes": list(map(shapes.edge_or_node, added)), "task_id": task["uuid"]}


@router.post("/graph/add-fact-triple")
def add_fact_triple(memory: WriteMemory, body: FactTriple) -> Json:
    sides = ("source_node", "target_node")
    ends = {
        side: {name: getattr(body, f"{side}_{name}") for name in direct_writes.EdgeEnd.model_fields}
        for side in sides
    }
    given = convert(
        body,
        direct_writes.NewEdge,
        attributes=body.edge_attributes,
        valid_at=body.valid_at or body.created_at,
        **ends,
    )
    zep = body.graph(memory)
    added, task = direct_writes.add_edges(zep, [given], True, None)
    shown = {side: nodes.get(zep, added[0][f"{side}_uuid"]) for side in sides} | {"edge": added[0]}
    return {name: shapes.edge_or_node(one) for name, one in shown.items()} | {"task_id": task["uuid"]}


@router.get("/tasks/{uuid}")
def get_task(memory: ReadMemory, uuid: str) -> Json:
    return shapes.task(tasks.get(memory, uuid))
