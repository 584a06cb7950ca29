"""Adding, listing and deleting episodes, and queueing them again."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from hitherto.errors import InvalidInput, NotFound
from hitherto.graph import records
from hitherto.graph.stores.base import Between, Reader, Writer
from hitherto.ingest.pipeline.graph_view import GraphView
from hitherto.ingest.queue.jobs import requeue
from hitherto.ingest.reextract import requeue_unread, version_for
from hitherto.ingest.transcripts import remaining_turns
from hitherto.schemas.requests import EpisodePaging, Metadata, NewEpisodes, NewFact, NewFacts
from hitherto.schemas.responses import Added, Deleted, Episode, EpisodePage, Queued
from hitherto.schemas.validation import ID_PATTERN
from hitherto.services.access import GraphAccess
from hitherto.services.operations import operation
from hitherto.services.queries import find_episode, show_episodes
from hitherto.services.sources.transcripts import store_episodes


@operation("POST /episodes", "writer")
def add_episodes(graph: GraphAccess, body: NewEpisodes, wait: bool) -> Added:
    return store_episodes(graph, body.episodes, wait)


@operation("POST /facts", "writer")
def add_facts(graph: GraphAccess, body: NewFacts, wait: bool) -> Added:
    if any(fact.replaces for fact in body.facts):
        _check_replaced(graph, body.facts)
    now = graph.components.now()
    return graph.enqueue([fact.to_record(now) for fact in body.facts], wait)


@operation("GET /episodes/{id}", "reader")
def get_episode(graph: GraphAccess, id: str) -> Episode:
    with graph.read() as reader:
        return show_episodes(reader, [find_episode(reader, id)])[0]


@operation("GET /episodes", "reader")
def list_episodes(graph: GraphAccess, paging: EpisodePaging) -> EpisodePage:
    with graph.read() as reader:
        return read_page(reader, paging)


@operation("PATCH /episodes/{id}", "writer")
def update_episode(graph: GraphAccess, id: str, body: Metadata) -> Episode:
    given = graph.redacted(body)

    def work(writer: Writer) -> None:
        episode = find_episode(writer, id)
        writer.put([replace(episode, metadata=given.merged_into(episode.metadata))])

    graph.write(work)
    graph.wait_or_schedule([], wait=True)
    return get_episode(graph, id)


@operation("DELETE /episodes/{id}", "writer")
def delete_episode(graph: GraphAccess, id: str, wait: bool) -> Deleted:
    try:
        ids = [get_episode(graph, id).id]
    except NotFound:
        with graph.read() as reader:
            ids = remaining_turns(reader, id) if re.fullmatch(ID_PATTERN, id) else []
        if not ids:
            raise
    graph.remove(ids, wait)
    return Deleted(deleted=id)


@operation("POST /retry", "writer")
def retry(graph: GraphAccess, wait: bool) -> Queued:
    return _requeue(graph, lambda writer: requeue(writer, writer.find(records.Job, state="failed")), wait)


@operation("POST /reextract", "writer")
def reextract(graph: GraphAccess, wait: bool) -> Queued:
    view = GraphView(graph.components.store, graph.components.retriever, graph.info(), [])
    version = version_for(graph.components.extractor, view)
    mappings, uses_mappings = view.mappings, graph.components.uses_mappings
    return _requeue(graph, lambda writer: requeue_unread(writer, version, mappings, uses_mappings), wait)


def read_page(reader: Reader, paging: EpisodePaging, thread: str | None = None) -> EpisodePage:
    order, span = "-sequence" if paging.newest_first else "sequence", _sequences_after(paging)
    if thread:
        found = reader.find(records.Episode, order, paging.limit + 1, thread=thread, sequence=span)
    else:  # only jobs are indexed by sequence alone
        ids = [id for (id,) in reader.rows(records.Job, ["id"], order, paging.limit + 1, sequence=span)]
        found = reader.find(records.Episode, order, id=ids)
    page = found[: paging.limit]
    more = len(found) > len(page)
    return EpisodePage(episodes=show_episodes(reader, page), next=str(page[-1].sequence) if more else None)


def _check_replaced(graph: GraphAccess, facts: list[NewFact]) -> None:
    wanted = {id for fact in facts for id in fact.replaces or ()}
    with suppress(NotFound), graph.read() as reader:
        wanted -= reader.by_id(records.Fact, wanted).keys()
    if wanted:
        raise InvalidInput(f"replaces: there is no fact {min(wanted)!r}")


def _sequences_after(paging: EpisodePaging) -> Between:
    if paging.after is None:
        return Between(0)
    if not (paging.after.isascii() and paging.after.isdigit() and len(paging.after) < 19):
        raise InvalidInput("after: must be the `next` of an earlier page")
    return Between(high=int(paging.after) - 1) if paging.newest_first else Between(int(paging.after) + 1)


def _requeue(graph: GraphAccess, work: Callable[[Writer], list[str]], wait: bool) -> Queued:
    episodes = graph.write(work)
    graph.wait_or_schedule(episodes, wait)
    return Queued(queued=len(episodes))
