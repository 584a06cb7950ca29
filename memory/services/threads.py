"""Threads: their messages, their summaries, and the context block for their next turn."""

from dataclasses import replace

from hitherto.errors import NotFound
from hitherto.graph import records
from hitherto.graph.stores.base import Reader, Writer
from hitherto.ingest.pipeline.own_words import own_words
from hitherto.retrieval.context.pinned import is_greeting
from hitherto.retrieval.results import Context
from hitherto.schemas.requests import ContextOptions, EpisodePaging, Metadata, NewMessages, Paging
from hitherto.schemas.responses import (
    AddedMessages,
    Deleted,
    EpisodePage,
    ThreadInfo,
    ThreadPage,
    ThreadSummary,
)
from hitherto.schemas.validation import Name
from hitherto.services import episodes, search
from hitherto.services.access import GraphAccess
from hitherto.services.message_window import Window, WindowOptions, read_window
from hitherto.services.messages.storing import store_messages
from hitherto.services.operations import operation
from hitherto.services.queries import show_summaries

# The query for a thread's context is its last few messages, each cut to a length.
QUERY_MESSAGES = 4
_MAX_LATEST_LENGTH, _MAX_EARLIER_LENGTH = 1000, 200


@operation("GET /threads", "reader")
def list_threads(graph: GraphAccess, paging: Paging) -> ThreadPage:
    with graph.read() as reader:
        found = reader.page(records.Thread, paging.after or "", paging.limit + 1)
    page = found[: paging.limit]
    return ThreadPage(threads=list(map(_show, page)), next=page[-1].id if len(found) > len(page) else None)


@operation("GET /threads/{thread}", "reader")
def get_thread(graph: GraphAccess, thread: Name) -> ThreadInfo:
    with graph.read() as reader:
        return _show(find_thread(reader, thread))


@operation("PATCH /threads/{thread}", "writer")
def update_thread(graph: GraphAccess, thread: Name, body: Metadata) -> ThreadInfo:
    given, now = graph.redacted(body), graph.components.now()

    def work(writer: Writer) -> records.Thread:
        old = writer.get(records.Thread, thread) or records.Thread(id=thread, recorded_at=now, updated_at=now)
        writer.put([new := replace(old, metadata=given.merged_into(old.metadata))])
        return new

    graph.create()
    return _show(graph.write(work))


@operation("POST /threads/{thread}/messages", "writer")
def add_messages(graph: GraphAccess, thread: Name, body: NewMessages, wait: bool) -> AddedMessages:
    if body.context:
        # An unknown template or graph must be refused before the messages are stored.
        search.with_template_text(graph, body.context)
        for other in set(body.context.graphs) - {graph.name}:
            GraphAccess(graph.components, graph.project, other).info()
    added = store_messages(graph, thread, body.messages, wait)
    if body.context:
        added.context = thread_context(graph, thread, body.context)
    return added


@operation("GET /threads/{thread}/messages", "reader")
def list_messages(graph: GraphAccess, thread: Name, paging: EpisodePaging) -> EpisodePage:
    with graph.read() as reader:
        return episodes.read_page(reader, paging, find_thread(reader, thread).id)


@operation("POST /threads/{thread}/context", "reader")
def thread_context(graph: GraphAccess, thread: Name, body: ContextOptions | None = None) -> Context:
    options = body or ContextOptions()
    with graph.read() as reader:
        latest = reader.find(records.Episode, "-sequence", 3 * QUERY_MESSAGES, thread=thread)
        if not latest:
            find_thread(reader, thread)
    spoken = [e for e in map(own_words, latest) if e.role not in ("system", "tool") and e.content]
    recent = spoken[:QUERY_MESSAGES]
    query = query_of([(e.role, e.content) for e in recent], len(latest) <= QUERY_MESSAGES)
    speaker = next((e.speaker for e in recent if e.role == "user" and e.speaker), None)
    excluded = options.exclude if "exclude" in options.model_fields_set else [e.id for e in recent]
    changes = {"query": options.query or query, "speaker": options.speaker or speaker, "exclude": excluded}
    return search.context(graph, options.model_copy(update=changes))


@operation("GET /threads/{thread}/summary", "reader")
def thread_summary(graph: GraphAccess, thread: Name) -> ThreadSummary:
    with graph.read() as reader:
        stored = reader.find(
            records.SummaryRecord, "last", kind="topic", subject=find_thread(reader, thread).id
        )
        topics = show_summaries(reader, stored, graph.components.now())
    lines = (f"{topic.title}. {topic.text}" if topic.title else topic.text for topic in topics)
    return ThreadSummary(thread=thread, text="\n".join(lines), topics=topics)


@operation("GET /threads/{thread}/window", "reader")
def window(graph: GraphAccess, thread: Name, options: WindowOptions) -> Window:
    with graph.read() as reader:
        id, now = find_thread(reader, thread).id, graph.components.now()
        return read_window(reader, id, options.max_tokens, now, graph.components.window_starts)


@operation("DELETE /threads/{thread}", "writer")
def delete_thread(graph: GraphAccess, thread: Name, wait: bool) -> Deleted:
    def remove_thread(writer: Writer) -> list[str]:
        writer.remove(records.Thread, id=find_thread(writer, thread).id)
        return [id for (id,) in writer.rows(records.Episode, ["id"], thread=thread)]

    graph.remove(remove_thread, wait)
    return Deleted(deleted=thread)


def query_of(recent: list[tuple[str, str]], is_whole_thread: bool) -> str:
    """The query for a chat's next turn, from the role and text of its last few messages, latest first."""
    from_user = [text for role, text in recent if role != "assistant"]
    # If the user has only said "hi", the assistant's "How can I help?" is left out of the query.
    opening = from_user and is_whole_thread and all(map(is_greeting, from_user))
    return "\n".join(
        text[: _MAX_EARLIER_LENGTH if place else _MAX_LATEST_LENGTH]
        for place, text in enumerate(from_user if opening else [text for _, text in recent])
    )


def find_thread(reader: Reader, id: str) -> records.Thread:
    if thread := reader.get(records.Thread, id):
        return thread
    raise NotFound(f"there is no thread {id!r}")


def _show(thread: records.Thread) -> ThreadInfo:
    return ThreadInfo(
        id=thread.id, metadata=thread.metadata, recorded_at=thread.recorded_at, updated_at=thread.updated_at
    )
