"""`Thread`: one conversation in a graph, whether that graph is local or on a server."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, Unpack

from pydantic import BaseModel

from hitherto.retrieval.results import Context
from hitherto.schemas.arguments import ContextArguments, parse_arguments
from hitherto.schemas.requests import ContextOptions, EpisodePaging, Metadata, NewMessages
from hitherto.schemas.responses import AddedMessages, EpisodePage, ThreadInfo, ThreadSummary
from hitherto.schemas.validation import checked_name
from hitherto.services import threads
from hitherto.services.access import GraphAccess
from hitherto.services.message_window import Window, WindowOptions

P = ParamSpec("P")
R = TypeVar("R")


class _Call(Protocol):
    """Runs an operation on the thread's graph."""

    def __call__(
        self, operation: Callable[Concatenate[GraphAccess, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R: ...


class Thread:
    """Get it from `Graph.thread`; the first write creates it, and its graph."""

    def __init__(self, call: _Call, id: str) -> None:
        self._call = call
        self.id = checked_name("thread", id)

    def info(self) -> ThreadInfo:
        return self._call(threads.get_thread, self.id)

    def update(self, metadata: Mapping[str, Any] | None = None) -> ThreadInfo:
        """Create the thread and its graph if need be, and merge in metadata. A null removes its key."""
        return self._call(threads.update_thread, self.id, Metadata.of(metadata))

    def add_messages(
        self,
        messages: Iterable[Mapping[str, Any] | BaseModel],
        *,
        context: bool | Mapping[str, Any] | ContextOptions = False,
        wait: bool = True,
    ) -> AddedMessages:
        """Store messages, all or none, and create the graph and the thread if need be. Of a history that is
        sent again, only what is new is stored.

        To get the thread's context block too, give `context` as True or as that block's options.
        """
        given = parse_arguments(NewMessages, messages=list(messages), context=context)
        return self._call(threads.add_messages, self.id, given, wait)

    def messages(
        self, *, limit: int = 100, after: str | None = None, newest_first: bool = False
    ) -> EpisodePage:
        """A page of the thread's episodes, in order of arrival."""
        paging = parse_arguments(EpisodePaging, limit=limit, after=after, newest_first=newest_first)
        return self._call(threads.list_messages, self.id, paging)

    def context(self, *, query: str = "", **options: Unpack[ContextArguments]) -> Context:
        """The block for the thread's next turn: what the graph knows that bears on its last few messages.

        By default those messages are the `query`, and are also what `exclude` leaves out.
        """
        given = parse_arguments(ContextOptions, query=query, **options)
        return self._call(threads.thread_context, self.id, given)

    def summary(self) -> ThreadSummary:
        """Topic by topic: the problem, what was tried and the outcome, or else the main things said."""
        return self._call(threads.thread_summary, self.id)

    def window(self, *, max_tokens: int = 4000) -> Window:
        """The thread's recent messages under a token budget, a summary of the older ones, and the blocks."""
        return self._call(threads.window, self.id, parse_arguments(WindowOptions, max_tokens=max_tokens))

    def delete(self, *, wait: bool = True) -> None:
        """Delete the thread and its episodes, and undo all that they caused."""
        self._call(threads.delete_thread, self.id, wait)
