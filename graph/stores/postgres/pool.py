"""A pool of connections.

It connects in the caller's thread, so an outage or a wrong password is reported at once and with its reason,
and the first call after a restart works. Its size is a soft limit: a search holds a connection for each of
its graphs and an export holds one for as long as it is read, so under a hard limit callers could wait on each
other for ever. psycopg's own pool does neither.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hitherto.errors import Unavailable
from hitherto.graph.stores.base import T
from hitherto.graph.stores.postgres.connection import Connection, Disconnected
from hitherto.graph.stores.postgres.url import Address

# How long a caller waits for one of the pool's connections before it opens one more.
_QUEUE_SECONDS = 2.0
# Connections beyond the pool's size are closed once they have not been needed for this long.
_SPARE_SECONDS = 2.0


class Pool:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._idle: list[tuple[Connection, float]] = []  # with the time it was last used, the latest last
        self._holders: Counter[int] = Counter()  # by thread, how many connections it has taken
        self._changed = threading.Condition()
        self._closed = False

    @contextmanager
    def connection(self, first: Callable[[Connection], T]) -> Iterator[tuple[Connection, T]]:
        """A connection, and what `first` made of it. A transaction that is left open is rolled back.

        `first` must be safe to repeat, since it is what finds out that a connection has died.
        """
        holder = threading.get_ident()
        connection = self._take(holder)
        try:
            if connection:
                try:
                    result = first(connection)
                except Disconnected:
                    self._close_idle()  # after a restart they are all dead
                    connection = None
            if not connection:
                connection = Connection(self._address)
                result = first(connection)
            yield connection, result
        finally:
            self._give_back(holder, connection)

    def close(self) -> None:
        with self._changed:
            self._closed = True
        self._close_idle()

    def _take(self, holder: int) -> Connection | None:
        with self._changed:
            if holder not in self._holders:
                self._changed.wait_for(self._has_room, _QUEUE_SECONDS)
            if self._closed:
                raise Unavailable("the store is closed")
            self._holders[holder] += 1
            return self._idle.pop()[0] if self._idle else None

    def _has_room(self) -> bool:
        return self._holders.total() < self._address.pool_size

    def _give_back(self, holder: int, connection: Connection | None) -> None:
        reusable = connection is not None and connection.release()
        now, unwanted = time.monotonic(), []
        with self._changed:
            self._holders[holder] -= 1
            if not self._holders[holder]:
                del self._holders[holder]
            if connection and reusable and not self._closed:
                self._idle.append((connection, now))
            elif connection:
                unwanted.append(connection)
            while len(self._idle) > self._address.pool_size and now - self._idle[0][1] > _SPARE_SECONDS:
                unwanted.append(self._idle.pop(0)[0])
            self._changed.notify()
        for each in unwanted:
            each.close()

    def _close_idle(self) -> None:
        with self._changed:
            idle, self._idle = self._idle, []
        for connection, _ in idle:
            connection.close()
