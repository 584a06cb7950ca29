"""The `hitherto` command."""

import logging
import sys

import typer

from hitherto import HithertoError
from hitherto.serve.cli import (
    access,
    admin,
    consolidate,
    delete,
    demo,
    evaluate,
    export,
    ingest,
    mappings,
    mcp,
    migrate,
    query,
    serve,
    smoke,
    sync,
)
from hitherto.serve.cli.output import printable

app = typer.Typer(
    help="Self-hosted memory for AI agents. Settings also come from HITHERTO_* variables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (
    demo,
    ingest,
    query,
    sync,
    mappings,
    consolidate,
    serve,
    mcp,
    admin,
    evaluate,
    export,
    delete,
    migrate,
    access,
    smoke,
):
    app.add_typer(module.commands)


def main() -> None:
    logging.basicConfig(format="hitherto: %(message)s")
    try:
        sys.exit(app(standalone_mode=False))
    except HithertoError as error:
        sys.exit(_one_line(str(error)))
    except typer.Abort:
        sys.exit(130)
    except Exception as error:
        # Typer's usage errors have no public base class.
        if not hasattr(error, "format_message") or not hasattr(error, "exit_code"):
            raise
        print(_one_line(error.format_message()) if sys.argv[1:] else error.format_message(), file=sys.stderr)
        sys.exit(error.exit_code)


def _one_line(message: str) -> str:
    return f"hitherto: {' '.join(printable(message).split())}"
