"""Commands that look after a store."""

import typer

from hitherto import Memory
from hitherto.serve.cli.ingest import wait_with_bar
from hitherto.serve.cli.options import AnyGraph, Data
from hitherto.serve.cli.output import counted, progress_bar
from hitherto.serve.cli.where import Url, open_memory

commands = typer.Typer()


@commands.command()
def retry(graph: AnyGraph = None, data: Data = None, url: Url = None) -> None:
    """Read the episodes that failed or are still waiting."""
    with open_memory(data, url) as memory:
        for name in [graph] if graph else memory.graphs():
            count = memory.graph(name).retry(wait=False)
            wait_with_bar(memory.graph(name))
            print(f"{name}: {counted(count, 'failed episode')} read; none is waiting.")


@commands.command()
def reextract(graph: AnyGraph = None, data: Data = None, url: Url = None) -> None:
    """Run stored episodes through the current extractor. Safe to stop and run again."""
    with open_memory(data, url) as memory:
        for name in [graph] if graph else memory.graphs():
            count = memory.graph(name).reextract(wait=False)
            wait_with_bar(memory.graph(name))
            print(f"{name}: {counted(count, 'episode')} queued and read again.")


@commands.command()
def reembed(data: Data = None) -> None:
    """Move every graph to the embedder in HITHERTO_EMBEDDER. Safe to stop and run again."""
    with Memory(data) as memory, progress_bar("Embedding") as show:
        moved = memory.reembed(show)
    print(f"Moved {counted(moved, 'graph')}.")
