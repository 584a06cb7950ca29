"""The command that copies one store into another."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer
from pydantic import SecretStr

from hitherto import InvalidInput
from hitherto.components import open_store
from hitherto.graph.notes import PROJECT_GRAPH
from hitherto.graph.stores.base import GraphInfo, Store
from hitherto.graph.stores.copy import copy_store
from hitherto.serve.cli.options import Json
from hitherto.serve.cli.output import counted, print_json, progress_bar
from hitherto.settings import Settings, read_settings

commands = typer.Typer()

_SCHEMES = ("bolt:", "postgres:", "postgresql:")
_STORE = "A postgresql:// or bolt:// URL, or a SQLite store's folder. Default: your data folder."


@commands.command()
def migrate(
    source: Annotated[str | None, typer.Option("--from", metavar="STORE", help=_STORE)] = None,
    target: Annotated[str | None, typer.Option("--to", metavar="STORE", help=_STORE)] = None,
    json: Json = False,
) -> None:
    """Copy every graph from one store to another. Stop all writers first. Safe to run again."""
    old, new = _settings(source), _settings(target)
    if (old.store, old.data) == (new.store, new.data):
        raise InvalidInput("name two different stores, with --from, --to or both")
    with closing(open_store(old, create=False)) as original, closing(open_store(new)) as copy:
        records = _copy(original, copy)
        graphs = [graph for graph in original.graphs() if graph.name != PROJECT_GRAPH]
    copied = [_named(graph) | {"records": records[graph.id]} for graph in graphs if graph.id in records]
    unchanged = [_named(graph) for graph in graphs if graph.id not in records]
    if json:
        print_json({"copied": copied, "unchanged": unchanged})
    else:
        total = counted(sum(records.values()), "record")
        print(f"Copied {counted(len(copied), 'graph')} ({total}); {len(unchanged):,} already there.")


def _settings(store: str | None) -> Settings:
    """HITHERTO_STORE is ignored, since it could mean either the source or the target."""
    settings = read_settings()
    url = SecretStr(store) if store and ("://" in store or store.startswith(_SCHEMES)) else None
    folder = Path(store) if store and not url else settings.data
    return settings.model_copy(update={"store": url, "data": folder.expanduser().resolve()})


def _copy(source: Store, target: Store) -> dict[str, int]:
    """How many records were copied, by the id of each graph that needed it."""
    records: dict[str, int] = {}
    with progress_bar("Copying records") as show:

        def advance(graph: GraphInfo, done: int, total: int) -> None:
            records[graph.id] = done
            show(done, total)

        copy_store(source, target, advance)
    return records


def _named(graph: GraphInfo) -> dict[str, str | int]:
    return {"project": graph.project, "graph": graph.name}
