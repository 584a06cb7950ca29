"""What every store offers. A back end fills in the abstract methods; nothing else knows which it is."""

import secrets
import uuid
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, TypeVar

from hitherto.graph.records import Citation, FeedEntry, Job, Lease, Note, Record, SummaryTask
from hitherto.graph.stores.rows import R, Row, columns, encode, from_row, to_row

T = TypeVar("T")

# An index that has fallen further behind than this reloads instead of catching up.
FEED_LENGTH = 2000
SCAN_ROWS = 4096
_NOT_IN_FEED = (FeedEntry, SummaryTask, Citation, Job, Lease)


@dataclass(frozen=True, slots=True)
class GraphInfo:
    """A graph, and its version: an epoch (new on create or a change of embedder) and a revision."""

    id: str
    project: str
    name: str
    embedder: str
    epoch: str
    revision: int


@dataclass(frozen=True, slots=True)
class Between:
    """Matches `low <= value <= high`. None leaves that side open. A null value never matches."""

    low: Any = None
    high: Any = None


# By field: a value to equal, None for null, a list of values to be among, or a Between. Already encoded.
Where = Mapping[str, Any]
# A kind, some of its fields, and the ids of the records to read them from.
Lookup = tuple[type[Record], Sequence[str], Collection[str]]


class Reader(ABC):
    """One graph, as of one revision."""

    graph: GraphInfo

    @abstractmethod
    def _select(
        self, kind: type[Record], fields: Sequence[str], where: Where, order: str, limit: int | None
    ) -> list[Row]:
        """`order` is "", a field, or a field after "-" for descending."""

    @abstractmethod
    def _count(self, kind: type[Record], where: Where) -> int: ...

    def _select_each(self, kind: type[Record], fields: Sequence[str], wheres: Sequence[Where]) -> list[Row]:
        return [row for where in wheres for row in self._select(kind, fields, where, "", None)]

    def _look_up(self, lookups: Sequence[Lookup]) -> list[list[Row]]:
        return [self.rows(kind, fields, id=ids) for kind, fields, ids in lookups]

    def _scan(self, kind: type[Record], fields: Sequence[str], where: Where) -> Iterator[list[Row]]:
        rows = self._select(kind, fields, where, "", None)
        return (rows[start : start + SCAN_ROWS] for start in range(0, len(rows), SCAN_ROWS))

    def scan(self, kind: type[Record], fields: Sequence[str], /, **where: Any) -> Iterator[list[Row]]:
        """What `rows` gives, in batches. A back end that can reads each only when it is wanted."""
        conditions = _conditions(kind, where, *fields)
        return iter(()) if conditions is None else self._scan(kind, fields, conditions)

    def rows(
        self,
        kind: type[Record],
        fields: Sequence[str],
        /,
        order: str = "",
        limit: int | None = None,
        **where: Any,
    ) -> list[Row]:
        """Some fields of the matching records, still encoded: the fast way to read many."""
        conditions = _conditions(kind, where, *fields, *filter(None, [order.lstrip("-")]))
        return [] if conditions is None else self._select(kind, fields, conditions, order, limit)

    def find(self, kind: type[R], /, order: str = "", limit: int | None = None, **where: Any) -> list[R]:
        """The records whose fields each equal a value, are in a collection, or lie `Between` two."""
        return [from_row(kind, row) for row in self.rows(kind, columns(kind), order, limit, **where)]

    def find_each(self, kind: type[R], wheres: Iterable[Mapping[str, Any]]) -> list[R]:
        """What `find` gives for each set of conditions, in no order. A remote store saves the round trips."""
        possible = [found for where in wheres if (found := _conditions(kind, where)) is not None]
        return [from_row(kind, row) for row in self._select_each(kind, columns(kind), possible)]

    def look_up(self, *lookups: Lookup) -> list[list[Row]]:
        """What `rows` gives for each. A remote store saves the round trips."""
        for kind, fields, _ in lookups:
            _conditions(kind, {}, *fields)
        return self._look_up(lookups)

    def get(self, kind: type[R], id: str) -> R | None:
        return next(iter(self.find(kind, id=id)), None)

    def by_id(self, kind: type[R], ids: Iterable[str]) -> dict[str, R]:
        return {record.id: record for record in self.find(kind, id=set(ids))}

    def count(self, kind: type[Record], /, **where: Any) -> int:
        conditions = _conditions(kind, where)
        return 0 if conditions is None else self._count(kind, conditions)

    def page(self, kind: type[R], after: str = "", size: int = 1000) -> list[R]:
        """The next records in order of id."""
        found = self.find(kind, order="id", limit=size + 1, id=Between(after))
        return [record for record in found if record.id != after][:size]

    def every(self, kind: type[R], after: str = "", page_size: int = 1000) -> Iterator[R]:
        while page := self.page(kind, after, page_size):
            yield from page
            after = page[-1].id

    def changes_since(self, seen: GraphInfo) -> dict[str, set[str]] | None:
        """Ids put or removed since a version, by name of kind; None if the caller must start afresh."""
        behind = self.graph.revision - seen.revision
        if seen.epoch != self.graph.epoch or not 0 <= behind < FEED_LENGTH:
            return None
        touched: dict[str, set[str]] = defaultdict(set)
        if behind:
            for change in self.find(FeedEntry, revision=Between(seen.revision + 1, self.graph.revision)):
                for kind, ids in change.touched.items():
                    touched[kind].update(ids)
        return touched


class Writer(Reader):
    """An exclusive transaction on one graph, which reads its own writes. `graph` has the new revision."""

    def __init__(self, graph: GraphInfo) -> None:
        self.graph = graph
        self.erased = False  # it deletes users' text, so the store's files will need a purge
        self._touched: dict[str, set[str]] = defaultdict(set)

    @abstractmethod
    def _upsert(self, kind: type[Record], rows: Sequence[Row]) -> None: ...

    @abstractmethod
    def _delete(self, kind: type[Record], ids: Sequence[str]) -> None: ...

    @abstractmethod
    def _save_graph(self) -> None:
        """Store the embedder and epoch of `self.graph`."""

    def put(self, records: Iterable[Record]) -> None:
        """Add records of any kinds, or replace those with the same ids."""
        by_kind: dict[type[Record], dict[str, Record]] = defaultdict(dict)
        for record in records:
            by_kind[type(record)][record.id] = record
        for kind, by_id in by_kind.items():
            self._upsert(kind, [to_row(record) for record in by_id.values()])
            self._touch(kind, by_id)

    def append_to(self, log: GraphInfo, note: Note) -> None:
        """Add a note to another graph in this same transaction, so that both are kept or neither is.

        That graph is not locked and its revision stays, so the note's id must be new.
        """
        own, self.graph = self.graph, log
        try:
            self._upsert(Note, [to_row(note)])
        finally:
            self.graph = own

    def remove(self, kind: type[Record], /, **where: Any) -> None:
        if ids := [id for (id,) in self.rows(kind, ["id"], **where)]:
            self._delete(kind, ids)
            self._touch(kind, ids)

    def touched(self, kind: type[Record]) -> set[str]:
        """The ids that this transaction has put or removed so far."""
        return set(self._touched.get(kind.stored_as, ()))

    def switch_embedder(self, embedder: str) -> None:
        self.graph = replace(self.graph, embedder=embedder, epoch=uuid.uuid4().hex)
        self._save_graph()

    def finish(self) -> None:
        """Add to the change feed. The store calls this last, before it commits."""
        if self._touched:
            revision = self.graph.revision
            touched = {kind: sorted(ids) for kind, ids in self._touched.items()}
            # The id tells this write from another that a copy of the database makes at the same revision.
            id = f"{revision}-{secrets.token_hex(8)}"
            self.put([FeedEntry(id=id, revision=revision, touched=touched)])
            if revision > FEED_LENGTH:
                self.remove(FeedEntry, revision=Between(high=revision - FEED_LENGTH))

    def _touch(self, kind: type[Record], ids: Iterable[str]) -> None:
        if kind not in _NOT_IN_FEED:
            self._touched[kind.stored_as].update(ids)


class Store(ABC):
    """Graphs of records. Safe to share between threads. An outage raises `Unavailable`."""

    # Not if it is shared between machines: an erasure could not reach the disk of one that is switched off.
    keeps_cache_files = False

    @abstractmethod
    def describe(self) -> str:
        """What and where it is, for an operator. It holds no password."""

    @abstractmethod
    def create_graph(self, project: str, name: str, embedder: str) -> GraphInfo:
        """The graph of this name, made first if there is none."""

    @abstractmethod
    def find_graph(self, project: str, name: str) -> GraphInfo | None: ...

    @abstractmethod
    def graphs(self, project: str | None = None) -> list[GraphInfo]:
        """A project's graphs, or everyone's, in order of project and name."""

    @abstractmethod
    def waiting_graphs(self) -> list[str]:
        """The ids of graphs that have a new or embedded job."""

    @abstractmethod
    def graphs_with_summary_tasks(self) -> list[str]:
        """The ids of graphs whose derived text is out of date."""

    @abstractmethod
    def delete_graph(self, graph: str) -> None: ...

    @abstractmethod
    def read(self, graph: str) -> AbstractContextManager[Reader]:
        """Open the graph with this id, or raise `NotFound`."""

    @abstractmethod
    def write(self, graph: str, work: Callable[[Writer], T]) -> T:
        """Raise the revision, run `work`, and commit durably; if it raises, nothing is kept.

        After a conflict `work` is run again, so it must have no other effect. It must not call a model.
        """

    def create_cache_file(self, graph: str, name: str, size: int) -> BinaryIO:
        """An empty file, in place of any of that name, for about `size` bytes computed from the graph.

        Every later erasure in the graph removes it, whichever process makes it. So it may hold what is
        read from the graph after this call, and nothing from before. Raises `OSError` if it cannot be made.
        """
        raise OSError("this store keeps no cache files")

    def open_cache_file(self, graph: str, name: str) -> BinaryIO | None:
        """The file to read, if there is one. It may be unfinished or out of date."""
        return None

    def purge(self, force: bool = False) -> None:  # noqa: B027
        """Erase deleted data from the store's files, if it can.

        Without `force`, slow work may be postponed.
        """

    def problems(self) -> list[str]:
        """What is wrong with a store that still answers, such as a full disk. It must be cheap to ask."""
        return []

    @abstractmethod
    def close(self) -> None: ...


def new_graph(project: str, name: str, embedder: str) -> GraphInfo:
    return GraphInfo(str(uuid.uuid4()), project, name, embedder, uuid.uuid4().hex, 0)


def _conditions(kind: type[Record], where: Where, *fields: str) -> Where | None:
    """Encode the conditions; None if one can match nothing."""
    # Field names are the one thing that back ends paste into a query.
    if unknown := {*where, *fields}.difference(columns(kind)):
        raise ValueError(f"{kind.stored_as} has no field {sorted(unknown)}")
    encoded = {name: _condition(value) for name, value in where.items()}
    return None if [] in encoded.values() else encoded


def _condition(value: Any) -> Any:
    if isinstance(value, Between):
        return Between(encode(value.low), encode(value.high))
    if not isinstance(value, str | bytes) and isinstance(value, Collection):
        return [item if type(item) is str else encode(item) for item in value]
    return encode(value)
