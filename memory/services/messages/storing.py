"""Stores a chat's messages, leaving out those that its thread has already."""

import secrets
from dataclasses import replace

from hitherto.errors import InvalidInput
from hitherto.graph.stores.base import Writer
from hitherto.schemas.requests import ChatMessages, NewEpisode
from hitherto.schemas.responses import AddedMessages
from hitherto.services.access import GraphAccess
from hitherto.services.messages.resent_history import find_overlap, find_thread_of
from hitherto.services.operations import operation


@operation("POST /messages", "writer")
def add_chat(graph: GraphAccess, body: ChatMessages, wait: bool) -> AddedMessages:
    named = next((message.thread for message in body.messages if message.thread), None)
    return store_messages(graph, named, body.messages, wait)


def store_messages(
    graph: GraphAccess, thread: str | None, messages: list[NewEpisode], wait: bool
) -> AddedMessages:
    """Without a thread, it is worked out from the messages."""
    if any(message.thread not in (None, thread) for message in messages):
        raise InvalidInput("messages: one of them names another thread")
    now, unused_id = graph.components.now(), secrets.token_hex(6)
    given = graph.redacted_episodes([message.to_record(now) for message in messages])
    # A message that has an id is known by that. Its words only help to place the others.
    named = {message.id for message in messages if message.id}
    compared = [] if thread and all(message.id for message in messages) else given
    mappings = graph.mappings_for(given)

    # One transaction compares and stores, so that two copies of a history that arrive together count once.
    def work(writer: Writer) -> AddedMessages:
        found = (
            find_overlap(writer, thread, compared) if thread else find_thread_of(writer, compared, unused_id)
        )
        stored = {id: old for id, old in found.stored.items() if id not in named}
        kept = [episode for episode in given if episode.id in named or episode.id not in found.deleted]
        new = [replace(episode, thread=found.thread) for episode in kept if episode.id not in stored]
        added = graph.accept(writer, new, mappings)
        ids = [stored.get(episode.id, episode.id) for episode in kept]
        used = found.thread if added or found.stored else thread
        return AddedMessages(ids=ids, added=len(added), thread=used)

    added = graph.queue(work)
    graph.wait_or_schedule(added.ids, wait)
    return added
