"""Made the files in tests/memory/format_1. Once a release has that format, they must never be made again."""

import gzip
import tempfile
from pathlib import Path

from hitherto import Memory
from support.fakes import WordEmbedder
from support.graphs import say
from support.replay import Clock

FOLDER = Path(__file__).parents[1] / "memory" / "format_1"


def fill(graph, clock):
    say(graph, "I live in Leeds. I play the oboe.", id="first", thread="winter")
    graph.add({"order_id": "SO-7", "status": "shipped"}, id="order", metadata={"shop": "north"})
    graph.put_documents([{"name": "faq", "content": "Refunds take 30 days."}])
    clock.set("2025-05-08")
    say(graph, "I moved to York on 28 April.", id="move", thread="spring")
    graph.put_documents([{"name": "faq", "content": "Refunds take 14 days."}])
    graph.retract(next(fact.id for fact in graph.facts() if "oboe" in fact.text))
    graph.set_block("user", "Name: Mia")
    graph.wait()


def main():
    clock = Clock("2025-01-14")
    with tempfile.TemporaryDirectory() as folder:
        with Memory(folder, embedder=WordEmbedder(), clock=clock) as memory:
            fill(memory.graph("mia"), clock)
            memory.set_retention(36_500)
            export = "".join(memory.graph("mia").export()).encode()
        for name, data in (("hitherto.db", Path(folder, "hitherto.db").read_bytes()), ("mia.jsonl", export)):
            (FOLDER / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))


if __name__ == "__main__":
    main()
