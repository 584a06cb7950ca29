"""Commands that delete."""

from typing import Annotated

import typer

from hitherto import InvalidInput
from hitherto.serve.cli.options import Data
from hitherto.serve.cli.output import counted
from hitherto.serve.cli.target import Url, open_memory

commands = typer.Typer()


@commands.command()
def delete(
    graph: Annotated[str, typer.Option("--graph", "-g", help="The graph's name.")],
    episode: Annotated[str | None, typer.Option(metavar="ID", help="Delete this episode.")] = None,
    thread: Annotated[str | None, typer.Option(metavar="ID", help="Delete this thread.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Delete the whole graph.")] = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Delete an episode, a thread or a graph, and all that came of it. This cannot be undone."""
    if (episode is not None) + (thread is not None) + everything != 1:
        raise InvalidInput("give one of --episode, --thread and --all")
    with open_memory(data, url) as memory:
        if episode is not None:
            memory.graph(graph).delete_episode(episode)
        elif thread is not None:
            memory.graph(graph).thread(thread).delete()
        else:
            memory.graph(graph).delete()
    print("Deleted.")


@commands.command()
def retention(
    days: Annotated[
        float | None, typer.Option(help="Keep episodes this long after they are recorded.")
    ] = None,
    forever: Annotated[bool, typer.Option("--forever", help="Keep them until they are deleted.")] = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Show or set how long the project keeps episodes. Setting it deletes older ones at once."""
    if days is not None and forever:
        raise InvalidInput("give --days or --forever, not both")
    setting = forever or days is not None
    with open_memory(data, url, create=setting) as memory:
        deleted = memory.set_retention(days) if setting else 0
        kept = memory.retention()
    print("Episodes are kept " + (f"for {kept:g} days." if kept else "until they are deleted."))
    if deleted:
        print(f"Deleted {counted(deleted, 'older episode')}.")
