"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The store's folder. Default: your data folder.")
]
GraphName = Annotated[str, typer.Option("--graph", "-g", envvar="HITHERTO_GRAPH", help="The graph's name.")]
AnyGraph = Annotated[
    str | None, typer.Option("--graph", "-g", help="The graph's name. Default: every graph.")
]
Project = Annotated[
    str | None, typer.Option(metavar="NAME", help="Default: HITHERTO_PROJECT, or else 'default'.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AsOf = Annotated[str | None, typer.Option(metavar="TIME", help="What was true then (ISO 8601).")]
KnownAt = Annotated[str | None, typer.Option(metavar="TIME", help="Use only what had been recorded by then.")]

DEFAULT_GRAPH = "default"
