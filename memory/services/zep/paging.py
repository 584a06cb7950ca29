"""Pages of a sorted list. A cursor names the last item seen, so a write between two pages shifts nothing."""

import json
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from hitherto.errors import InvalidInput
from hitherto.graph.records import Episode
from hitherto.graph.stores.base import Between, Reader
from hitherto.graph.stores.rows import to_micros
from hitherto.schemas.validation import Input
from hitherto.services.zep.fields import Json, present

T = TypeVar("T")

Key = tuple[str, str]  # what an item sorts by, and its id
Order = Literal["asc", "desc"]
Cursor = Annotated[str, Field(max_length=10_000)]

_OFFSET = 2**62  # makes every number positive
_BAD_CURSOR = "cursor: must be the cursor of an earlier page"


class Page(Input):
    page_size: int = Field(50, ge=1, le=1000)
    cursor: Cursor | None = None

    def take(self, listing: "Listing") -> Json:
        return listing.page(self)

    def take_ascending(self, listing: "Listing") -> Json:
        return listing.page(self, "asc")


class Sorted(Page):
    order_by: Literal["uuid", "created_at"] = "uuid"
    order: Order = "desc"


@dataclass
class Listing:
    """Every item's key, and a way to show a few of them."""

    keys: Iterable[Key]
    show: Callable[[list[Key]], list[Json]]

    @classmethod
    def of(cls, shown: Mapping[Key, Json]) -> "Listing":
        return cls(shown, lambda keys: [shown[key] for key in keys])

    @classmethod
    def by_id(cls, keys: Iterable[Key], show: Callable[[list[str]], list[Json]]) -> "Listing":
        return cls(keys, lambda chosen: show([id for _, id in chosen]))

    def page(self, page: Page, order: Order | None = None) -> Json:
        descending = (order or getattr(page, "order", "desc")) == "desc"
        left, total = self._next(
            _decode(page.cursor) if page.cursor else None, page.page_size + 1, descending
        )
        chosen = left[: page.page_size]
        cursor = _encode(chosen[-1]) if len(left) > len(chosen) else None
        return present(items=self.show(chosen), next_cursor=cursor, total_size=total)

    def slice(self, skip: int, size: int, order: Order) -> tuple[list[Json], int]:
        """Some items by position, and how many there are in all."""
        keys, total = self._next(None, skip + size, order == "desc")
        return self.show(keys[skip:]), total

    def beyond(self, value: str, order: Order) -> "Listing":
        return Listing(
            [k for k in self.keys if (k[0] < value if order == "desc" else k[0] > value)], self.show
        )

    def last(self, size: int) -> tuple[list[Json], int]:
        """The last few, in rising order, and how many there are in all."""
        found, total = self.slice(0, size, "desc")
        return found[::-1], total

    def every(self) -> list[Json]:
        return self.show(sorted(self.keys))

    def _next(self, seen: Key | None, count: int, descending: bool) -> tuple[list[Key], int]:
        """The keys that follow one, and how many there are in all."""
        keys = sorted(self.keys, reverse=descending)
        left = [key for key in keys if seen is None or (key < seen if descending else key > seen)]
        return left[:count], len(keys)


class ThreadListing(Listing):
    """A thread's episodes in order of arrival. A page reads only its own keys."""

    def __init__(self, reader: Reader, thread: str, show: Callable[[list[str]], list[Json]]) -> None:
        self._reader, self._thread = reader, thread
        super().__init__(self._read("sequence", None, Between()), lambda keys: show([id for _, id in keys]))

    def _next(self, seen: Key | None, count: int, descending: bool) -> tuple[list[Key], int]:
        span, total = Between(), self._reader.count(Episode, thread=self._thread)
        if seen:
            if not re.fullmatch(r"0[4-8][0-9]{18}", seen[0]):
                raise InvalidInput(_BAD_CURSOR)
            sequence = int(seen[0]) - _OFFSET
            span = Between(high=sequence - 1) if descending else Between(sequence + 1)
        return list(self._read("-sequence" if descending else "sequence", min(count, total), span)), total

    def _read(self, order: str, limit: int | None, span: Between) -> Iterator[Key]:
        rows = self._reader.rows(
            Episode, ["sequence", "id"], order, limit, thread=self._thread, sequence=span
        )
        for sequence, id in rows:
            yield sortable(sequence), id


# Picks the wanted items from a listing. It is called while the listing's transaction is still open.
Take = Callable[[Listing], T]


def sortable(value: str | int | datetime) -> str:
    number = to_micros(value) if isinstance(value, datetime) else value
    return number if isinstance(number, str) else f"{number + _OFFSET:020}"


def _encode(key: Key) -> str:
    return urlsafe_b64encode(json.dumps(key).encode()).decode()


def _decode(cursor: str) -> Key:
    try:
        value, id = json.loads(urlsafe_b64decode(cursor))
    except (ValueError, TypeError, RecursionError):
        raise InvalidInput(_BAD_CURSOR) from None
    return str(value), str(id)
