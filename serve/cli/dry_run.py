"""`ingest --dry-run`: the facts that files would give, worked out in a store that is thrown away."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from hitherto import Graph, InvalidInput, Memory
from hitherto.admin.scratch import scratch_memory
from hitherto.serve.cli.mappings import read_mapping
from hitherto.serve.cli.output import counted, day, print_json, print_table, until
from hitherto.serve.cli.target import open_memory, open_memory_if_any

DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show the facts that they would give; store nothing.")
]
TrialMapping = Annotated[
    Path | None, typer.Option(metavar="FILE", help="With --dry-run: try this mapping, named after its file.")
]


@contextmanager
def open_target(data: Path | None, url: str | None, dry_run: bool, mapping: Path | None) -> Iterator[Memory]:
    if mapping and not dry_run:
        raise InvalidInput("--mapping: only a dry run takes it; `hitherto mappings set` stores a mapping")
    with open_memory_if_any(data, url) if dry_run else open_memory(data, url, create=True) as memory:
        if not dry_run:
            yield memory
            return
        with scratch_memory(memory) as scratch:
            if mapping:
                scratch.set_mapping(mapping.stem, read_mapping(str(mapping)))
            yield scratch


def print_dry_run(graph: Graph, notes: list[str], json: bool) -> None:
    facts, episodes = graph.facts(), graph.status().episodes
    if json:
        return print_json({"episodes": episodes, "facts": facts, "notes": notes})
    facts.sort(key=lambda fact: (fact.subject, fact.valid_from, fact.relation))
    print_table(
        ("Fact", "From", "Until"),
        [(fact.text, day(fact.valid_from, fact.precision), until(fact)) for fact in facts],
    )
    return print(
        f"{counted(episodes, 'episode')} would give {counted(len(facts), 'fact')}. Nothing was stored."
    )
