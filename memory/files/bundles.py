"""Folders and zip archives: files that are read together, and only when they are wanted."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from hitherto.files.decoding import decode
from hitherto.files.reading import InputFile, Options, Unreadable

MIB = 1 << 20
MAX_EXPANDED_BYTES = 1024 * MIB
MAX_MEMBERS = 100_000
ZIP_START = (b"PK\x03\x04", b"PK\x05\x06")
_CLUTTER = {"node_modules", "__pycache__", "__MACOSX"}


class Allowance:
    """How far an archive may expand. The documents in it, being archives too, draw on the same."""

    def __init__(self, limit: int = MAX_EXPANDED_BYTES) -> None:
        self._limit = self._left = limit

    def spend(self, size: int, source: InputFile) -> None:
        self._left -= size
        if self._left < 0:
            cause = f"expands past the limit of {self._limit // MIB:,} MiB"
            raise source.error("", f"{cause}: unpack it, and give the folder to `hitherto ingest`")


@dataclass(frozen=True)
class Bundle:
    name: str
    paths: Mapping[str, Callable[[], bytes]]  # each with the function that reads it
    allowance: Allowance | None = None  # of an archive

    def where(self, path: str) -> str:
        return f"{self.name.rstrip('/')}/{path}".rstrip("/")

    def text(self, path: str) -> str:
        return decode(self.paths[path](), InputFile(self.where(path), Options()))

    def json(self, path: str) -> Any:
        try:
            return json.loads(self.text(path), strict=False)
        except json.JSONDecodeError as error:
            raise InputFile(self.where(path), Options()).error(error.lineno, "is not JSON") from None


def is_shown(name: str) -> bool:
    return not name.startswith((".", "~$")) and name not in _CLUTTER


def open_archive(data: bytes, source: InputFile, allowance: Allowance) -> Bundle:
    """Nothing is unpacked to disk, so a member's path is only its name."""
    members = list_members(archive := open_zip(data, source), source)
    counted: set[zipfile.ZipInfo] = set()

    def read(member: zipfile.ZipInfo) -> bytes:
        if member not in counted:  # an export's file is read once to recognise it, and then again
            counted.add(member)
            allowance.spend(member.file_size, source)
        return read_member(archive, member, source)

    paths = {
        path: partial(read, member)
        for path, member in sorted(members.items())
        if all(is_shown(part) or part == ".." for part in path.split("/"))
    }
    return Bundle(source.name, paths, allowance)


def open_zip(data: bytes, source: InputFile) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError):
        raise source.refusal("is damaged, or cut short") from None


def list_members(archive: zipfile.ZipFile, source: InputFile) -> dict[str, zipfile.ZipInfo]:
    if len(archive.infolist()) > MAX_MEMBERS:
        raise source.refusal(f"holds more than {MAX_MEMBERS:,} files: unpack it, and give the folder")
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise source.refusal("is encrypted: unpack it with its password, and give the folder")
    named = {_path(member): member for member in archive.infolist()}
    return {path: member for path, member in named.items() if not path.endswith("/")}


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, source: InputFile) -> bytes:
    """No more than its stated size is ever expanded. With other methods, `zipfile` cannot promise that."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise source.refusal("is packed by a method other than deflate: unpack it, and give the folder")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
        raise _damaged(source, member) from None


def _damaged(source: InputFile, member: zipfile.ZipInfo) -> Unreadable:
    return source.refusal(f"is damaged at {member.filename[:200]}")


def _path(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & 0x800:  # Slack and macOS write UTF-8 without saying so
        try:
            name = name.encode("cp437").decode()
        except UnicodeError:
            name = member.filename
    return name.replace("\\", "/").removeprefix("./").lstrip("/")
