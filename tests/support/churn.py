"""Adds, rewrites and deletes marked rows in several graphs, until SQLite has moved many between pages.

`python -m support.churn FOLDER SEED` goes on until it is killed, and prints what each commit did.
"""

import json
import random
import re
import subprocess
import sys
import time
from pathlib import Path

from hitherto.graph.records import Episode
from hitherto.graph.stores.sqlite.store import STORE_FILE, SqliteStore
from support.replay import at

NOW = at("2026-01-01")
_MARK = rb"mark[0-9a-f]{12}"


class Churn:
    """A row's mark is in its thread, which is indexed, and at both ends of its content."""

    def __init__(self, store, seed):
        self.store, self._chance = store, random.Random(seed)
        self.graphs = [store.create_graph("p", f"g{seed}-{n}", "e").id for n in range(3)]
        self._rows = {graph: [] for graph in self.graphs}
        self.dead = set()

    @property
    def live(self):
        return {mark for rows in self._rows.values() for mark in rows}

    def run(self, commits, changes=150):
        for _ in range(commits):
            graph = self._chance.choice(self.graphs)
            self.store.write(graph, lambda writer: [self._change(writer) for _ in range(changes)])

    def _change(self, writer):
        rows, roll = self._rows[writer.graph.id], self._chance.random()
        if roll < 0.5 or not rows:
            rows.append(f"mark{self._chance.randbytes(6).hex()}")
            self._put(writer, rows[-1])
        elif roll < 0.7:
            self._put(writer, self._chance.choice(rows))
        else:
            self.dead.add(gone := rows.pop(self._chance.randrange(len(rows))))
            writer.remove(Episode, id=id_of(gone))

    def _put(self, writer, mark):
        # One row in twenty overflows its page.
        padding = "." * self._chance.randint(10, 9000 if self._chance.random() < 0.05 else 600)
        content = f"{mark}{padding}{mark}"
        writer.put(
            [Episode(id=id_of(mark), kind="text", thread=mark, content=content, at=NOW, recorded_at=NOW)]
        )


def id_of(mark):
    """Not the mark itself, since the change feed keeps the ids of deleted records."""
    return mark.removeprefix("mark")


def marks(folder):
    """Those in any byte of the folder's files.

    Another process reads them, since closing the file here would drop the locks of this one's connections.
    """
    data = subprocess.run(["cat", *Path(folder).iterdir()], capture_output=True).stdout
    return {mark.decode() for mark in re.findall(_MARK, data)}


def stored(store):
    """The marks of the rows that are there, each checked against its content."""
    found = set()
    for graph in store.graphs("p"):
        with store.read(graph.id) as reader:
            for mark, content in reader.rows(Episode, ["thread", "content"]):
                assert content.replace(".", "") == mark + mark
                found.add(mark)
    return found


def main(folder, seed):
    churn = Churn(SqliteStore(Path(folder) / STORE_FILE), int(seed))
    while True:
        live = churn.live
        churn.run(1, changes=40)
        print(json.dumps([list(churn.live - live), list(live - churn.live)]), flush=True)
        if random.random() < 0.3:
            churn.store.purge()
        time.sleep(0.03)  # SQLite's lock is polled, so a writer that never pauses starves the others


if __name__ == "__main__":
    main(*sys.argv[1:])
