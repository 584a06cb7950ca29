"""Writes the pages of docs/reference that come from the code: commands.md, settings.md and routes.md."""

import inspect
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import SecretStr
from pydantic.fields import FieldInfo
from typer.main import get_command

from hitherto import Memory
from hitherto.serve.cli import app
from hitherto.serve.http.app import create_app
from hitherto.settings import Settings

_NOTICE = "<!-- Written by docs/generate.py. -->"


def pages() -> dict[str, str]:
    parts = {"commands.md": _commands(), "settings.md": _settings(), "routes.md": _routes()}
    return {f"reference/{name}": "\n\n".join([_NOTICE, *text]) + "\n" for name, text in parts.items()}


def _commands() -> Iterator[str]:
    yield "# Commands"
    yield "Bad input gets one line on standard error and a non-zero exit. See also [settings](settings.md)."
    yield from _group("hitherto", get_command(app))


def _group(prefix: str, group: Any) -> Iterator[str]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _group(f"{prefix} {name}", command)
            continue
        yield f"## {prefix} {name}"
        yield inspect.cleandoc(command.help)
        if command.params:
            yield _table(["Argument", "Meaning"], map(_parameter, command.params))


def _parameter(parameter: Any) -> list[str]:
    option = parameter.param_type_name == "option"
    names = ", ".join(f"`{name if option else name.upper()}`" for name in parameter.opts)
    plain = isinstance(parameter.default, str | int | float) and not isinstance(parameter.default, bool)
    default = f" Default: `{parameter.default}`." if plain and parameter.default != "" else ""
    return [names, (parameter.help or "") + default]


def _settings() -> Iterator[str]:
    yield "# Settings"
    yield (
        "Each is an environment variable, and also an argument of `Memory` in lower case without the prefix: "
        "`HITHERTO_WORKERS=2` or `Memory(workers=2)`. The argument wins."
    )
    fields = sorted(Settings.model_fields.items())
    rows = (
        [f"`HITHERTO_{name.upper()}`", _default(field), field.description or ""] for name, field in fields
    )
    yield _table(["Variable", "Default", "Meaning"], rows)


def _default(field: FieldInfo) -> str:
    if field.default_factory or field.default is None or isinstance(field.default, SecretStr):
        return ""
    return f"`{field.default}`" if field.default != "" else ""


def _routes() -> Iterator[str]:
    yield "# Routes"
    yield "`G` is `/v1/graphs/{graph}`. A server describes every field at `/docs`. See [HTTP](api.md#http)."
    with tempfile.TemporaryDirectory() as folder, Memory(folder) as memory:
        paths = create_app(memory).openapi()["paths"]
    sections = defaultdict(list)
    for path, methods in paths.items():
        for method, route in methods.items():
            role = next((roles[0] for scheme in route.get("security", ()) for roles in scheme.values()), "")
            meaning = route.get("description", route["summary"].capitalize() + ".").split("\n\n")[0]
            name = f"`{method.upper()} {path.replace('/v1/graphs/{graph}', 'G')}`"
            if not path.startswith("/api/"):  # docs/guides/zep.md has those
                sections[route["tags"][0]].append([name, role, meaning])
    for section, rows in sections.items():
        yield f"## {section}"
        yield _table(["Route", "Role", "Meaning"], rows)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = ([" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *cells])


if __name__ == "__main__":
    for name, text in pages().items():
        (Path(__file__).parent / name).write_text(text, encoding="utf-8")
