"""The command that reads files into a graph."""

from collections.abc import Sequence
from typing import Annotated

import typer

from hitherto import Graph, Memory
from hitherto.inputs import LARGEST_BATCH, NewEpisode
from hitherto.serve.cli.options import DEFAULT_GRAPH, Data, GraphName, Json
from hitherto.serve.cli.output import counted, print_json, progress_bar
from hitherto.serve.files import read_episodes

commands = typer.Typer()


@commands.command()
def ingest(
    files: Annotated[list[str], typer.Argument(help="JSON Lines of episodes; - for standard input.")],
    graph: GraphName = DEFAULT_GRAPH,
    data: Data = None,
    json: Json = False,
) -> None:
    """Read files into a graph. Nothing is stored unless all of them are sound."""
    episodes = [episode for file in files for episode in read_episodes(file)]
    with Memory(data) as memory:
        added = add_all(memory.graph(graph), episodes)
        status = memory.graph(graph).status()
    if json:
        print_json({"added": added, **status.model_dump()})
    else:
        known = f" ({len(episodes) - added:,} were there already)" if added < len(episodes) else ""
        print(f"Added {counted(added, 'episode')}{known}. {graph} now has {counted(status.facts, 'fact')}.")


def add_all(graph: Graph, episodes: Sequence[NewEpisode]) -> int:
    batches = [episodes[start : start + LARGEST_BATCH] for start in range(0, len(episodes), LARGEST_BATCH)]
    added = sum(graph.add_episodes(batch, wait=False).added for batch in batches or [[]])
    wait_with_bar(graph)
    return added


def wait_with_bar(graph: Graph) -> None:
    total = graph.status().pending
    with progress_bar(f"Reading {graph.name}") as show:
        graph.wait(lambda left: show(max(total - left, 0), total))
