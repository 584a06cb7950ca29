"""Measures search and the context block, and prints the tables of docs/reference/benchmarks.md."""

import argparse
import os
import platform
from importlib.metadata import version
from pathlib import Path

import quality
import scale
import size
import speed
from bench import Bench

_PARTS = {
    part.__name__: part
    for part in (
        quality.recall, quality.coverage, quality.ablation, quality.abstention,
        scale.scale, speed.latency, speed.conditions, size.memory, size.ingest,
    )
}  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser("python benchmarks/retrieval", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with locomo/ and beam/ in it")
    parser.add_argument("--work", type=Path, default=Path(".cache/retrieval"), help="keeps the stores")
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=list(_PARTS))
    parser.add_argument("--reranker", default="", metavar="SPEC", help="also measure `thorough`")
    parser.add_argument("--graphiti", action="store_true", help="also time Graphiti")
    parser.add_argument("--sizes", nargs="+", type=int, default=Bench.sizes, help="for scale and latency")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw latency against size")
    arguments = vars(parser.parse_args())
    parts, bench = arguments.pop("only"), Bench(**arguments)
    if missing := [name for name, chats in bench.chats.items() if not chats]:
        parser.error(f"found no {missing[0]} conversations in {bench.data}")
    # A developer's own store or models must not be written to, or measured.
    for name in [name for name in os.environ if name.startswith("HITHERTO_")]:
        del os.environ[name]
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}", end="")
    print(f", graphiti-core {version('graphiti-core')}" if bench.graphiti else "")
    for name in parts:
        heading, *rows = _PARTS[name](bench)
        lines = (f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *rows])
        print("", *lines, sep="\n", flush=True)


main()
