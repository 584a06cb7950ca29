"""The command that serves MCP on standard input and output."""

import typer

from hitherto.serve.cli.options import DEFAULT_GRAPH, Data, GraphName
from hitherto.serve.cli.target import Url, open_memory

commands = typer.Typer()


@commands.command()
def mcp(graph: GraphName = DEFAULT_GRAPH, data: Data = None, url: Url = None) -> None:
    """Serve one graph to an MCP client, over standard input and output."""
    # The SDK takes a while to import, and no other command needs it.
    from hitherto.serve.mcp_server import make_mcp_server

    with open_memory(data, url, create=True) as memory:
        chosen = memory.graph(graph)
        memory.start()
        make_mcp_server(lambda call, role: chosen).run()
