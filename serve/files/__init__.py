"""Files as episodes."""

import io
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from hitherto import InvalidInput
from hitherto.files.decoding import decode
from hitherto.files.episodes import FileEpisode, to_entries
from hitherto.files.json_files import looks_like_json, read_json
from hitherto.files.prose import read_prose
from hitherto.files.reading import Format, InputFile, Options
from hitherto.files.tables import looks_like_table, read_table
from hitherto.serve.files.folders import read_bytes, walk

_FORMATS: dict[str, Format | None] = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".md", ".markdown", ".mdx", ".rst"), "text"),
    ".txt": None,  # Excel gives this name to TSV
}
_READERS = {"json": read_json, "csv": read_table, "text": read_prose}
_CHATGPT_FILE = re.compile(r"(?:.*/)?conversations(?:-\d+)?\.json")


def read_files(paths: Iterable[str], options: Options) -> tuple[list[FileEpisode], list[str]]:
    """The episodes of files, folders and standard input ("-"), each once, and notes on how they were read."""
    entries: dict[str, FileEpisode] = {}
    notes: list[str] = []
    for name, data in (file for path in paths for file in _files(path, notes)):
        source = InputFile(name, options)
        text = decode(data, source)
        found = to_entries(_READERS[_format(text, source)](text, source), source)
        notes += source.notes if found else [*source.notes, f"{name}: holds no episodes"]
        for entry in found:
            first = entries.setdefault(entry.id, entry)
            if (first.episode.kind, first.episode.content) != (entry.episode.kind, entry.episode.content):
                raise id_taken(entry, f"at {first.where}")
    _date_in_order([entry for entry in entries.values() if entry.episode.at is None])
    return list(entries.values()), notes


def id_taken(entry: FileEpisode, where: str) -> InvalidInput:
    hint = ": --column id= has ids derived instead" if entry.has_own_id else ""
    return InvalidInput(f"{entry.where}: the id {entry.id} has other content {where}{hint}")


def _files(path: str, notes: list[str]) -> Iterator[tuple[str, bytes]]:
    if path == "-":
        yield "standard input", sys.stdin.buffer.read()
    elif Path(path).is_dir():
        yield from _folder(Path(path), notes)
    elif path.lower().endswith(".zip"):
        yield from _archive(path)
    else:
        yield path, read_bytes(Path(path), path)


def _folder(folder: Path, notes: list[str]) -> Iterator[tuple[str, bytes]]:
    names = list(walk(folder))
    wanted = [name for name in names if Path(name).suffix.lower() in _FORMATS]
    if "chat.html" in names:  # the rest of ChatGPT's export is about the account
        wanted = list(filter(_CHATGPT_FILE.fullmatch, names)) or wanted
    if not wanted:
        raise InvalidInput(f"{folder}: holds no file that ends in {', '.join(_FORMATS)}")
    if others := sorted(set(names) - set(wanted)):
        notes.append(f"{folder}: left out {len(others):,} of other kinds, such as {others[0]}")
    return ((str(folder / name), read_bytes(folder / name, str(folder / name))) for name in wanted)


def _archive(path: str) -> Iterator[tuple[str, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(read_bytes(Path(path), path))) as archive:
            names = sorted(filter(_CHATGPT_FILE.fullmatch, archive.namelist()))
            if not names:
                raise InvalidInput(f"{path}: is not an export of chats: unpack it, and give the folder")
            yield from ((f"{path}/{name}", archive.read(name)) for name in names)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise InvalidInput(f"{path}: is damaged, locked, or not a zip archive") from None


def _format(text: str, source: InputFile) -> Format:
    if named := source.options.format or _FORMATS.get(Path(source.name).suffix.lower()):
        return named
    return "json" if looks_like_json(text) else "csv" if looks_like_table(text, source) else "text"


def _date_in_order(entries: list[FileEpisode]) -> None:
    """Give undated episodes rising times, so that a later message can replace an earlier one."""
    now = datetime.now(UTC)
    for back, entry in enumerate(reversed(entries)):
        entry.episode.at = now - timedelta(microseconds=back)
