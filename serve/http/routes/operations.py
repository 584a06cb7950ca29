"""Builds a route for each operation. `hitherto.services.operations` explains how a signature maps to HTTP."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from hitherto import Graph, Memory, Thread
from hitherto.serve.http.dependencies import Wait, needs
from hitherto.services import (
    answers,
    corrections,
    documents,
    episodes,
    graphs,
    history,
    hosting,
    mappings,
    memory_blocks,
    procedures,
    projects,
    queries,
    search,
    summaries,
    templates,
    threads,
)
from hitherto.services.draft_check import check
from hitherto.services.messages.storing import add_chat
from hitherto.services.operations import OPERATIONS, Operation

Function = Callable[..., Any]

# By section of the API reference: each operation, and the public method whose docstring describes it.
SECTIONS: dict[str, dict[Function, Function]] = {
    "Reading": {
        search.context: Graph.context,
        answers.answer: Graph.answer,
        queries.list_facts: Graph.facts,
        queries.get_fact: Graph.fact,
        queries.list_sources: Graph.sources,
        episodes.get_episode: Graph.episode,
        queries.list_entities: Graph.entities,
        history.history: Graph.history,
    },
    "Threads": {
        threads.thread_context: Thread.context,
        threads.add_messages: Thread.add_messages,
        add_chat: Graph.add_messages,
        threads.list_messages: Thread.messages,
        threads.thread_summary: Thread.summary,
        threads.list_threads: Graph.threads,
        threads.get_thread: Thread.info,
        threads.update_thread: Thread.update,
        threads.delete_thread: Thread.delete,
        episodes.list_episodes: Graph.episodes,
        episodes.update_episode: Graph.update_episode,
        graphs.get_graph: Graph.metadata,
        graphs.update_graph: Graph.update,
    },
    "Writing": {
        episodes.add_episodes: Graph.add_episodes,
        episodes.add_facts: Graph.add_facts,
        episodes.delete_episode: Graph.delete_episode,
        episodes.retry: Graph.retry,
        episodes.reextract: Graph.reextract,
    },
    "Working memory": {
        threads.window: Thread.window,
        memory_blocks.list_blocks: Graph.blocks,
        memory_blocks.set_block: Graph.set_block,
        memory_blocks.edit_block: Graph.edit_block,
        memory_blocks.delete_block: Graph.delete_block,
    },
    "Summaries": {
        queries.get_entity: Graph.entity,
        summaries.user_summary: Graph.user_summary,
        summaries.get_instructions: Graph.summary_instructions,
        summaries.set_instructions: Graph.set_summary_instructions,
        summaries.list_observations: Graph.observations,
        summaries.list_communities: Graph.communities,
        summaries.list_months: Graph.months,
        summaries.consolidate: Graph.consolidate,
        procedures.list_procedures: Graph.procedures,
        procedures.set_procedure: Graph.set_procedure,
        procedures.end_procedure: Graph.end_procedure,
        summaries.get_project_instructions: Memory.summary_instructions,
        summaries.set_project_instructions: Memory.set_summary_instructions,
        templates.list_templates: Memory.templates,
        templates.get_template: Memory.template,
        templates.set_template: Memory.set_template,
        templates.delete_template: Memory.delete_template,
    },
    "Fresh knowledge": {
        documents.list_documents: Graph.documents,
        documents.put_documents: Graph.put_documents,
        corrections.set_volatile: Graph.set_volatile,
        check.check: Graph.check,
    },
    "Graphs": {
        projects.list_graphs: Memory.graphs,
        graphs.status: Graph.status,
        graphs.delete_graph: Graph.delete,
        projects.retention: Memory.retention,
        projects.set_retention: Memory.set_retention,
    },
    "Decisions": {
        corrections.correct: Graph.correct,
        corrections.retract: Graph.retract,
        corrections.confirm: Graph.confirm,
        corrections.dismiss: Graph.dismiss,
        corrections.merge: Graph.merge,
        corrections.unmerge: Graph.unmerge,
        corrections.add_synonym: Graph.add_synonym,
        corrections.set_cardinality: Graph.set_cardinality,
        corrections.list_decisions: Graph.decisions,
        corrections.undo: Graph.undo,
    },
    "Ontology": {
        projects.get_project_ontology: Memory.ontology,
        projects.set_project_ontology: Memory.set_ontology,
        graphs.get_ontology: Graph.ontology,
        graphs.set_ontology: Graph.set_ontology,
    },
    "Mappings": {
        mappings.list_mappings: Memory.mappings,
        mappings.get_mapping: Memory.mapping,
        mappings.set_mapping: Memory.set_mapping,
        mappings.delete_mapping: Memory.delete_mapping,
    },
    "Access": {
        projects.create_key: Memory.create_key,
        projects.list_keys: Memory.keys,
        projects.revoke_key: Memory.revoke_key,
        projects.audit: Memory.audit,
    },
}


def description_of(method: Function) -> str:
    """The first paragraph of its docstring. The others are about the Python method alone."""
    return (inspect.getdoc(method) or "").partition("\n\n")[0]


def _add_route(router: APIRouter, section: str, function: Function, description: str) -> None:
    operation = OPERATIONS[function]
    reply = operation.signature.return_annotation
    # A POST that does not wait is answered with 202, since its episodes are only queued.
    queues = operation.method == "POST" and "wait" in operation.signature.parameters

    def endpoint(target: Memory | Graph, **arguments: Any) -> Response:
        result = hosting.run(target, function, **arguments)
        status = 202 if queues and not arguments["wait"] else operation.status
        # Given the model, FastAPI would validate it again, on a second thread.
        return Response(operation.reply.dump_json(result), status, media_type="application/json")

    endpoint.__signature__ = _endpoint_signature(operation)  # type: ignore[attr-defined]
    router.add_api_route(
        operation.path,
        endpoint,
        methods=[operation.method],
        name=function.__name__,
        tags=[section],
        description=description,
        status_code=operation.status,
        response_model=reply,
        responses={202: {"model": reply, "description": "Stored, and queued to be read."}}
        if queues
        else None,
    )


def _endpoint_signature(operation: Operation) -> inspect.Signature:
    """The operation's parameters, annotated as FastAPI needs them."""
    kind = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter("target", kind, default=needs(operation.role, operation.on_graph))]
    for name, parameter in operation.signature.parameters.items():
        model = parameter.annotation
        if name == "wait":
            parameter = parameter.replace(annotation=Wait, default=False)
        elif name != "body" and isinstance(model, type) and issubclass(model, BaseModel):
            parameter = parameter.replace(annotation=Annotated[model, Query()])
        parameters.append(parameter.replace(kind=kind))
    return inspect.Signature(parameters)


def _make_router() -> APIRouter:
    router = APIRouter()
    for section, methods in SECTIONS.items():
        for function, method in methods.items():
            _add_route(router, section, function, description_of(method))
    return router


router = _make_router()
