"""`Graph`: everything that a caller does with one graph.

Each method validates its arguments and calls an operation in `services/`. The first paragraph of its
docstring also describes the operation's HTTP route.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Concatenate, Literal, Never, ParamSpec, TypeVar, Unpack

from pydantic import BaseModel

from hitherto.chat import wrapper
from hitherto.chat.state import ChatState
from hitherto.chat.turn import Chat
from hitherto.errors import InvalidInput
from hitherto.graph.ids import derive_id
from hitherto.ingest.ontology import Ontology
from hitherto.retrieval.requests import ScopeName
from hitherto.retrieval.results import Context, Results, Source
from hitherto.schemas import requests, responses
from hitherto.schemas.arguments import UNSET, ContextArguments, QueryArguments, When, parse_arguments
from hitherto.schemas.chat_messages import is_chat, read_messages
from hitherto.schemas.documents import Document, NewDocument, NewDocuments, Revised
from hitherto.schemas.files import AddedFile, FileOptions
from hitherto.schemas.requests import NewEpisode, NewFact
from hitherto.schemas.validation import checked_id, checked_name
from hitherto.services import (
    answers,
    corrections,
    documents,
    episodes,
    graphs,
    history,
    memory_blocks,
    procedures,
    queries,
    search,
    summaries,
    threads,
)
from hitherto.services.access import GraphAccess
from hitherto.services.documents import put_documents
from hitherto.services.draft_check import check
from hitherto.services.draft_check.check import Check
from hitherto.services.episodes import add_episodes
from hitherto.services.memory_blocks import Block
from hitherto.services.messages.storing import add_chat
from hitherto.services.sources import files
from hitherto.text.clean import clean
from hitherto.thread_api import Thread

P = ParamSpec("P")
R = TypeVar("R")

Progress = Callable[[int], None]


class Graph(ABC):
    """One user's or one team's memory. Get it from `Memory.graph`; the first write creates it."""

    def __init__(self, name: str) -> None:
        self.name = checked_name("graph", name)

    @abstractmethod
    def _call(
        self, operation: Callable[Concatenate[GraphAccess, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R:
        """Run an operation on this graph, in this process or on a server."""

    @abstractmethod
    def _chat_state(self) -> tuple[ChatState, Hashable]:
        """What its `Memory` or `Client` keeps for chats, and this graph's key in that."""

    def _order_after_chats(self, operation: Callable[..., Any]) -> None:
        """A turn that was stored after a deletion would bring its graph or thread back."""
        if operation in (graphs.delete_graph, threads.delete_thread):
            chats, key = self._chat_state()
            chats.wait(key)

    def wrap(
        self,
        client: R,
        *,
        thread: str | None = None,
        speaker: str | None = None,
        context: Mapping[str, Any] | None = None,
        timeout: float = 3,
    ) -> R:
        """A copy of an `openai` or `anthropic` client, whose chats use this graph as their memory.

        Each call gets the context block, with the options in `context`, if that comes within `timeout`
        seconds. Its new messages are stored in the background. docs/guides/add-memory.md has the details.
        """
        given = parse_arguments(
            requests.WrapOptions, thread=thread, speaker=speaker, context=context or {}, timeout=timeout
        )
        return wrapper.wrap(client, Chat(self, given.timeout, given.thread, given.speaker, given.context))

    # Episodes

    def add(
        self,
        content: str | dict[str, Any] | list[Any],
        *,
        id: str | None = None,
        kind: Literal["message", "text", "json"] = UNSET,
        role: Literal["user", "assistant", "system", "tool"] | None = None,
        speaker: str | None = None,
        thread: str | None = None,
        origin: str | None = None,
        at: When = None,
        metadata: Mapping[str, Any] = UNSET,
        wait: bool = True,
        **unknown: Never,
    ) -> str:
        """Add one episode and return its id. By default a dict or a list is JSON, and text a message.

        A list of chat messages goes to `add_messages`, and the id is that of the last one.
        """
        if kind is UNSET and is_chat(content):
            shared = {"speaker": speaker, "thread": thread, "origin": origin, "at": at, "metadata": metadata}
            return self._add_chat(list(content), id, shared | unknown, wait)
        if kind is UNSET:
            kind = "json" if isinstance(content, dict | list) else "message"
        episode = parse_arguments(
            NewEpisode, content=content, id=id, kind=kind, role=role, speaker=speaker, thread=thread,
            origin=origin, at=at, metadata=metadata, **unknown,
        )  # fmt: skip
        return self.add_episodes([episode], wait=wait).ids[0]

    def _add_chat(self, chat: list[Any], id: str | None, shared: dict[str, Any], wait: bool) -> str:
        shared = {name: value for name, value in shared.items() if value is not None and value is not UNSET}
        unspoken = {name: value for name, value in shared.items() if name != "speaker"}
        messages = [(shared if m.get("role") == "user" else unspoken) | dict(m) for m in read_messages(chat)]
        if not messages:
            raise InvalidInput("content: these messages hold no text")
        if id is not None:
            # Every message needs an id of its own, so that sending the list again changes nothing.
            ids = [*(derive_id("message", id, n) for n in range(len(messages) - 1)), id]
            messages = [message | {"id": own} for message, own in zip(messages, ids, strict=True)]
        return self.add_messages(messages, wait=wait).ids[-1]

    def add_messages(
        self, messages: Iterable[Mapping[str, Any] | BaseModel], *, wait: bool = True
    ) -> responses.AddedMessages:
        """Store what is new in a chat's history, in the thread that it continues or else in a new one."""
        return self._call(add_chat, parse_arguments(requests.ChatMessages, messages=list(messages)), wait)

    def add_episodes(
        self, episodes: Iterable[Mapping[str, Any] | NewEpisode], *, wait: bool = True
    ) -> responses.Added:
        """Store up to 1,000 episodes, all or none, creating the graph. The same id again changes nothing.

        With `wait`, return once their facts can be found.
        """
        return self._call(add_episodes, parse_arguments(requests.NewEpisodes, episodes=list(episodes)), wait)

    def add_file(
        self,
        file: str | os.PathLike[str] | bytes,
        *,
        name: str | None = None,
        replace: bool = False,
        format: Literal["json", "csv", "text"] | None = None,
        encoding: str | None = None,
        date_order: Literal["dmy", "mdy", "ymd"] | None = None,
        timezone: str = "UTC",
        column: Sequence[str] = (),
        speaker: str | None = None,
        thread: str | None = None,
        wait: bool = True,
    ) -> AddedFile:
        """Read a document, a chat's export, email, a table or a zip of them. All of it is stored, or none.

        `file` is a path, or the bytes. With `replace`, it is the new version of the document called `name`.
        The other options are those of `hitherto ingest`: see docs/guides/files.md.
        """
        if not isinstance(file, bytes):
            try:
                name, file = name or Path(file).name, Path(file).read_bytes()
            except (OSError, TypeError, ValueError) as error:
                cause = error.strerror if isinstance(error, OSError) else "must be a path, or bytes"
                raise InvalidInput(f"file: {cause}") from None
        options = parse_arguments(
            FileOptions, name=name, replace=replace, format=format, encoding=encoding, date_order=date_order,
            timezone=timezone, column=column, speaker=speaker, thread=thread,
        )  # fmt: skip
        return self._call(files.add_file, file, options, wait)

    def add_facts(
        self, facts: Iterable[Mapping[str, Any] | NewFact], *, wait: bool = True
    ) -> responses.Added:
        """State up to 1,000 facts outright. Each becomes an episode, and no extractor runs."""
        return self._call(episodes.add_facts, parse_arguments(requests.NewFacts, facts=list(facts)), wait)

    def episode(self, id: str) -> responses.Episode:
        return self._call(episodes.get_episode, id)

    def episodes(
        self, *, limit: int = 100, after: str | None = None, newest_first: bool = False
    ) -> responses.EpisodePage:
        """A page of the graph's episodes, in order of arrival."""
        paging = parse_arguments(requests.EpisodePaging, limit=limit, after=after, newest_first=newest_first)
        return self._call(episodes.list_episodes, paging)

    def update_episode(self, id: str, metadata: Mapping[str, Any]) -> responses.Episode:
        """Merge in metadata. A null removes its key."""
        return self._call(episodes.update_episode, id, requests.Metadata.of(metadata))

    def delete_episode(self, id: str, *, wait: bool = True) -> None:
        """Delete an episode and undo all that it caused."""
        self._call(episodes.delete_episode, id, wait)

    def retry(self, *, wait: bool = True) -> int:
        """Queue the failed episodes again, and return how many there were."""
        return self._call(episodes.retry, wait).queued

    def reextract(self, *, wait: bool = True) -> int:
        """Queue the episodes that another extractor read, and return how many. Their facts stay meanwhile."""
        return self._call(episodes.reextract, wait).queued

    def wait(self, progress: Progress | None = None) -> None:
        """Return once no episode or summary is pending. `progress` is told how many episodes are left."""
        chats, key = self._chat_state()
        chats.wait(key)
        self._wait(progress)

    @abstractmethod
    def _wait(self, progress: Progress | None) -> None: ...

    # Threads

    def thread(self, id: str) -> Thread:
        return Thread(self._call, id)

    def threads(self, *, limit: int = 100, after: str | None = None) -> responses.ThreadPage:
        """A page of the graph's threads, in order of id."""
        return self._call(threads.list_threads, parse_arguments(requests.Paging, limit=limit, after=after))

    # Reading

    def search(
        self,
        query: str,
        *,
        scope: ScopeName = "facts",
        limit: int = 10,
        explain: bool = False,
        **options: Unpack[QueryArguments],
    ) -> Results:
        """Rank facts (by default those true now), or the episodes, entities or summaries that `scope` names.

        docs/guides/search.md explains the arguments.
        """
        request = parse_arguments(
            requests.Search, query=query, scope=scope, limit=limit, explain=explain, **options
        )
        return self._call(search.search, request)

    def context(self, query: str, **options: Unpack[ContextArguments]) -> Context:
        """A block of dated facts and episodes for a prompt.

        docs/concepts/context.md explains the arguments.
        """
        return self._call(search.context, parse_arguments(requests.ContextQuery, query=query, **options))

    def answer(self, question: str, *, as_of: When = None, speaker: str | None = None) -> responses.Answer:
        """The language model's answer, with the facts and episodes that it cites. It may abstain."""
        asked = parse_arguments(requests.Question, question=question, as_of=as_of, speaker=speaker)
        return self._call(answers.answer, asked)

    def facts(
        self,
        *,
        as_of: When = None,
        known_at: When = None,
        episode: str | None = None,
        limit: int | None = None,
        after: str | None = None,
    ) -> list[responses.Fact]:
        """Every fact, the ended ones too, oldest first; with `as_of`, only those true then.
        With `limit` or `after`, a page of them, in order of id."""
        asked = parse_arguments(
            requests.FactListing, as_of=as_of, known_at=known_at, episode=episode, limit=limit, after=after
        )
        return self._call(queries.list_facts, asked)

    def fact(self, id: str) -> responses.Fact:
        """One fact, with the words that it rests on and those that ended it."""
        return self._call(queries.get_fact, id)

    def sources(self, id: str, *, limit: int | None = None, offset: int = 0) -> list[Source]:
        """Every time that a fact was stated, earliest first. The fact itself shows at most ten."""
        paging = parse_arguments(requests.OffsetPaging, limit=limit, offset=offset)
        return self._call(queries.list_sources, id, paging)

    def entities(self, *, limit: int | None = None, after: str | None = None) -> list[responses.Entity]:
        """Every entity, in order of name. With `limit` or `after`, a page of them, in order of id."""
        return self._call(
            queries.list_entities, parse_arguments(requests.ListPaging, limit=limit, after=after)
        )

    def entity(self, entity: str) -> responses.Entity:
        """The entity with this name, alias or id, and its summary."""
        return self._call(queries.get_entity, entity)

    def history(self, entity: str, *, known_at: When = None) -> responses.History:
        """What changed about an entity (a name, alias or id), when, and on whose word."""
        return self._call(
            history.history, entity, parse_arguments(requests.Times, known_at=known_at).known_at
        )

    # Summaries and procedures

    def user_summary(self, speaker: str | None = None) -> responses.Summary | None:
        """Who the user is, if anything is known. In a graph with several, the one who speaks most."""
        return self._call(summaries.user_summary, speaker)

    def summary_instructions(self) -> dict[str, str]:
        """What this graph's user summary should cover, by name, without its project's instructions."""
        return self._call(summaries.get_instructions).instructions

    def set_summary_instructions(self, instructions: Mapping[str, str]) -> None:
        """Say what this graph's user summary should cover. With none, the project's instructions apply.

        They replace the earlier ones. An example is {"diet": "What can they not eat?"}.
        """
        self._call(
            summaries.set_instructions, parse_arguments(requests.Instructions, instructions=instructions)
        )

    def observations(self) -> list[responses.Summary]:
        """What has happened on three or more separate occasions, each with its evidence; latest first."""
        return self._call(summaries.list_observations)

    def communities(self) -> list[responses.Summary]:
        """Clusters of entities, largest first."""
        return self._call(summaries.list_communities)

    def months(self) -> list[responses.Summary]:
        """The monthly summaries that `consolidate` has made, oldest first."""
        return self._call(summaries.list_months)

    def consolidate(self, *, older_than_days: int = 30) -> list[responses.Summary]:
        """Roll older days into monthly summaries, and return them all. The episodes stay."""
        given = parse_arguments(requests.Consolidation, older_than_days=older_than_days)
        return self._call(summaries.consolidate, given)

    def procedures(self, *, as_of: When = None, include_ended: bool = False) -> list[responses.Procedure]:
        """The instructions and how-tos in force, now or at a time; or every version. Oldest first."""
        times = parse_arguments(requests.Times, as_of=as_of)
        return self._call(procedures.list_procedures, times.as_of, include_ended)

    def set_procedure(self, name: str, text: str, *, when: str | None = None) -> responses.Procedure:
        """Write a procedure, or a new version of one. `when` says what it applies to; without it, always."""
        given = parse_arguments(requests.NewProcedure, name=name, text=text, when=when)
        return self._call(procedures.set_procedure, given)

    def end_procedure(self, name: str) -> None:
        """From now on it no longer applies. Its versions stay in the history."""
        if not isinstance(name, str):
            raise InvalidInput("name: must be text")
        self._call(procedures.end_procedure, name)

    # Working memory

    def blocks(self) -> list[Block]:
        """The graph's blocks, in order of name."""
        return self._call(memory_blocks.list_blocks)

    def set_block(
        self, name: str, text: str, *, description: str | None = None, limit: int | None = None
    ) -> Block:
        """Make a block, or replace its text."""
        given = parse_arguments(memory_blocks.NewBlock, text=text, description=description, limit=limit)
        return self._call(memory_blocks.set_block, checked_id("name", name), given)

    def edit_block(self, name: str, new: str, *, old: str = "") -> Block:
        """Replace the one occurrence of `old`, or without it add a line. Concurrent edits are all kept."""
        given = parse_arguments(memory_blocks.BlockEdit, new=new, old=old)
        return self._call(memory_blocks.edit_block, checked_id("name", name), given)

    def delete_block(self, name: str) -> None:
        self._call(memory_blocks.delete_block, checked_id("name", name))

    # Fresh knowledge

    def documents(self) -> list[Document]:
        """The current documents, in order of name."""
        return self._call(documents.list_documents)

    def put_documents(
        self, documents: Iterable[Mapping[str, Any] | NewDocument], *, wait: bool = True
    ) -> Revised:
        """Store up to 1,000 documents, all or none. What one no longer says ends, but stays on record.

        A document with empty content counts as removed.
        """
        return self._call(put_documents, parse_arguments(NewDocuments, documents=list(documents)), wait)

    def set_volatile(self, relation: str, volatile: bool = True) -> responses.Decision:
        """Rule that a relation changes often: the block gives a fact's age and says to check the source."""
        given = parse_arguments(corrections.RelationVolatility, relation=relation, volatile=volatile)
        return self._call(corrections.set_volatile, given)

    def check(self, draft: str, *, listener: str | None = None, as_of: When = None) -> Check:
        """The sentences of a draft that rest on an ended or possibly outdated fact. Calls no LLM."""
        given = parse_arguments(check.CheckRequest, draft=draft, listener=listener, as_of=as_of)
        return self._call(check.check, given)

    # Corrections

    def correct(
        self,
        fact: str,
        *,
        object: str | None = UNSET,
        text: str | None = UNSET,
        valid_from: When = UNSET,
        valid_to: When = UNSET,
        **unknown: Never,
    ) -> responses.Fact:
        """Retract a fact and state the right one, which is returned.

        What is left out stays as it was. `valid_to=None` says that the fact still holds.
        """
        given = parse_arguments(
            requests.Correction, object=object, text=text, valid_from=valid_from, valid_to=valid_to, **unknown
        )
        return self._call(corrections.correct, fact, given)

    def retract(self, fact: str) -> responses.Decision:
        """Rule that the fact with this id was never true. It stays in the history."""
        return self._call(corrections.retract, fact)

    def confirm(self, fact: str) -> responses.Decision:
        """Rule that a possibly outdated fact is outdated. It ends as the later words say."""
        return self._call(corrections.confirm, fact)

    def dismiss(self, fact: str) -> responses.Decision:
        """Rule that a possibly outdated fact still holds, which clears its mark."""
        return self._call(corrections.dismiss, fact)

    def merge(self, entity: str, into: str) -> responses.Decision:
        """Rule that two entities are one."""
        return self._call(corrections.merge, parse_arguments(corrections.Merge, entity=entity, into=into))

    def unmerge(self, entity: str) -> responses.Decision:
        """Take an entity back out of the one that it was merged into."""
        # Not validated, so that a name that no entity could have is NotFound, as in `entity`.
        return self._call(corrections.unmerge, corrections.Unmerge.model_construct(entity=clean(entity)))

    def add_synonym(self, relation: str, means: str) -> responses.Decision:
        """Rule that two relations are one."""
        given = parse_arguments(corrections.Synonym, relation=relation, means=means)
        return self._call(corrections.add_synonym, given)

    def set_cardinality(self, relation: str, cardinality: Literal["single", "many"]) -> responses.Decision:
        """Rule whether a new object of a relation replaces the old, and recompute its facts."""
        given = parse_arguments(corrections.RelationCardinality, relation=relation, cardinality=cardinality)
        return self._call(corrections.set_cardinality, given)

    def decisions(self) -> list[responses.Decision]:
        """Every decision, oldest first."""
        return self._call(corrections.list_decisions)

    def undo(self, decision: str) -> responses.Decision:
        return self._call(corrections.undo, decision)

    # The graph as a whole

    def status(self) -> responses.Status:
        return self._call(graphs.status)

    def metadata(self) -> dict[str, Any]:
        """The graph's own metadata. For a user's graph, their profile."""
        return self._call(graphs.get_graph).metadata

    def update(self, metadata: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Create the graph if need be, and merge in metadata. A null removes its key."""
        return self._call(graphs.update_graph, requests.Metadata.of(metadata)).metadata

    def ontology(self) -> Ontology:
        """The types and instructions declared for this graph, without its project's."""
        return self._call(graphs.get_ontology)

    def set_ontology(self, ontology: Ontology | Mapping[str, Any]) -> None:
        """Replace this graph's types and instructions for later extraction. They override the project's."""
        self._call(graphs.set_ontology, Ontology.parse(clean(ontology)))

    @abstractmethod
    def export(self) -> Iterator[str]:
        """The whole graph, as lines of JSON."""

    @abstractmethod
    def restore(self, lines: Iterable[str | bytes]) -> responses.Status:
        """Fill this graph, which must be new, from an export. No model is called."""

    def delete(self) -> None:
        """Delete the graph and everything in it."""
        self._call(graphs.delete_graph)
