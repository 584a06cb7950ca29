"""What erasing one episode costs, in a small store and a large one: `python benchmarks/erasure.py`.

Another graph is written to throughout. The store is filled by other tenants' episodes, and the graph that
loses an episode grows with it. Bytes are those that the process passes to `write`, so this needs Linux.
"""

import argparse
import random
import statistics
import sys
import tempfile
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from hitherto import Memory
from hitherto.graph.records import Episode, Note
from hitherto.graph.stores.sqlite.store import STORE_FILE, SqliteStore
from support.fakes import WordEmbedder

DELETIONS = 5
FACTS_A_MEGABYTE = 5


def written():
    """By this thread, which also runs the deletion's follow-up work."""
    return int(Path("/proc/thread-self/io").read_text().split("wchar:")[1].split()[0])


def fill(store, megabytes):
    chance, now = random.Random(1), datetime.now(UTC)
    for n in range(megabytes):
        batch = [
            Episode(
                id=chance.randbytes(16).hex(),
                kind="text",
                content=chance.randbytes(chance.randint(50, 600)).hex(),
                at=now,
                recorded_at=now,
            )
            for _ in range(1000)
        ]
        store.write(store.create_graph("others", f"g{n % 20}", "e").id, lambda w, b=batch: w.put(b))


def longest_wait(store, during):
    """The slowest of another graph's writes while `during` runs."""
    graph, waits, done = store.create_graph("others", "busy", "e").id, [], threading.Event()

    def keep_writing():
        while not done.wait(0.005):
            began = time.perf_counter()
            store.write(graph, lambda writer: writer.put([Note(id="n", value={})]))
            waits.append(time.perf_counter() - began)

    thread = threading.Thread(target=keep_writing)
    thread.start()
    during()
    time.sleep(0.05)
    done.set()
    thread.join()
    return max(waits)


def measure(folder, megabytes):
    store = SqliteStore(folder / STORE_FILE)
    fill(store, megabytes)
    with Memory(folder, store=store, embedder=WordEmbedder()) as memory:
        graph, costs = memory.graph("mine"), []
        facts = [
            {"id": f"f{n}", "subject": f"Person {n // 4}", "relation": "likes", "object": f"thing {n}"}
            for n in range(max(FACTS_A_MEGABYTE * megabytes, 4 * DELETIONS))
        ]
        for start in range(0, len(facts), 1000):
            graph.add_facts(facts[start : start + 1000])
        graph.wait()

        def erase():
            for n in range(DELETIONS):
                before, began = written(), time.perf_counter()
                graph.delete_episode(f"f{4 * n}")
                store.purge(force=True)
                costs.append((written() - before, time.perf_counter() - began))

        idle, wait = longest_wait(store, lambda: time.sleep(0.5)), longest_wait(store, erase)
        size = (folder / STORE_FILE).stat().st_size
    sizes, seconds = zip(*costs, strict=True)
    print(
        f"| {size / 1e6:.0f} MB | {len(facts):,} | {statistics.median(sizes) / 1e6:.2f} MB"
        f" | {max(sizes) / 1e6:.2f} MB | {statistics.median(seconds) * 1e3:.0f} ms"
        f" | {wait * 1e3:.0f} ms | {idle * 1e3:.0f} ms |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", nargs="*", type=int, default=[10, 286], help="the stores' rough sizes")
    sizes = parser.parse_args().megabytes
    print(
        "| Store | Facts in the graph | Written | At most | Time | Other's longest wait | With no erasure |"
    )
    print("|---|---|---|---|---|---|---|")
    for megabytes in sizes:
        with tempfile.TemporaryDirectory(prefix="hitherto-") as folder:
            measure(Path(folder), megabytes)


if __name__ == "__main__":
    main()
