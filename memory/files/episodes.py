"""Rows as checked episodes, with ids that depend on what a file says and not on how it was saved."""

import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC
from typing import Any, Protocol

from hitherto.errors import InvalidInput
from hitherto.files.decoding import plain
from hitherto.files.fields import ROLES
from hitherto.files.prose import paragraph
from hitherto.files.reading import InputFile, Row
from hitherto.files.times import FileTimeParser
from hitherto.graph.ids import derive_id
from hitherto.schemas.requests import NewEpisode
from hitherto.schemas.validation import ID_PATTERN, is_name, parse
from hitherto.text.clean import clean


class StoredEpisode(Protocol):
    @property
    def content(self) -> str: ...

    @property
    def thread(self) -> str | None: ...


Lookup = Callable[[str], StoredEpisode | None]  # by id


@dataclass
class FileEpisode:
    where: str
    episode: NewEpisode
    row: Row

    @property
    def id(self) -> str:
        return self.episode.id or ""

    @property
    def has_own_id(self) -> bool:
        return "id" in self.row.fields

    def unstored(self, stored: Lookup) -> "FileEpisode":
        """Lines may have been added to a paragraph since it was stored. Then only they are new."""
        if former := self._as_formerly_stored(stored):
            return former
        lines, start = self.row.lines, 0
        if len(lines) < 2 or stored(self.id):
            return self
        for end in range(1, len(lines)):
            if stored(self._part(lines[start:end]).id):
                start = end
        return self._part(lines[start:]) if start else self

    def _as_formerly_stored(self, stored: Lookup) -> "FileEpisode | None":
        """With the id and the words under which the graph holds it, so that adding it changes nothing."""
        former = self.row.former
        if not (former and re.fullmatch(ID_PATTERN, former.id) and (found := stored(former.id))):
            return None
        if found.content != clean(former.content) or former.thread not in (None, found.thread):
            return None
        same = self.episode.model_copy(update={"id": former.id, "content": found.content})
        return FileEpisode(self.where, same, self.row)

    def _part(self, lines: tuple[str, ...]) -> "FileEpisode":
        part = self.episode.model_copy(update={"content": plain(paragraph(self.row.title, lines))})
        id = _paragraph_id(part if "at" in self.row.fields else part.model_copy(update={"at": None}))
        return FileEpisode(self.where, part.model_copy(update={"id": id}), self.row)


def id_taken(entry: FileEpisode, where: str) -> InvalidInput:
    hint = ": --column id= has ids derived instead" if entry.has_own_id else ""
    return InvalidInput(f"{entry.where}: the id {entry.id} has other content {where}{hint}")


def to_entries(rows: list[Row], source: InputFile) -> list[FileEpisode]:
    empty = [row for row in rows if _is_empty(row)]
    if empty:
        source.note(f"left out {len(empty):,} with no text, the first on line {empty[0].place}")
    times = FileTimeParser(source, (row.fields.get("at") for row in rows))
    entries = [
        FileEpisode(source.where(row.place), _episode(row, times, source), row)
        for row in rows
        if not _is_empty(row)
    ]
    _give_ids(entries)
    name_chats(entries)
    return entries


def _is_empty(row: Row) -> bool:
    content = row.fields.get("content", "")
    return isinstance(content, str) and not content.strip()


def _episode(row: Row, times: FileTimeParser, source: InputFile) -> NewEpisode:
    fields = {name: _text(value) for name, value in row.fields.items()}
    fields |= {
        name: value.strip() for name, value in fields.items() if name != "content" and isinstance(value, str)
    }
    if "at" in fields:
        fields["at"] = times.read(fields["at"], row.place)
    if isinstance(fields.get("kind"), str):
        fields["kind"] = fields["kind"].lower()
    _normalise_speaker(fields, source)
    if thread := fields.get("thread", source.options.thread):
        fields["thread"] = _thread_id(thread) if isinstance(thread, str) else thread
    if "id" not in fields and isinstance(fields["content"], str):
        fields["content"] = plain(fields["content"])
    try:
        return parse(NewEpisode, fields)
    except InvalidInput as error:
        raise source.error(row.place, error) from None


def _text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


def _normalise_speaker(fields: dict[str, Any], source: InputFile) -> None:
    """Treat a speaker such as "bot" as a role. As a name, it would make an assistant's words a user's."""
    speaker = fields.get("speaker")
    if isinstance(speaker, str):
        fields["speaker"] = " ".join(plain(speaker).split())
        if "role" not in fields and speaker.lower() in ROLES:
            fields["role"] = fields.pop("speaker")
    if isinstance(role := fields.get("role"), str):
        fields["role"] = ROLES.get(role.lower(), role)
    if source.options.speaker and fields.get("role", "user") == "user" and fields.get("kind") != "json":
        fields.setdefault("speaker", source.options.speaker)


def _thread_id(name: str) -> str:
    """A title such as "Refund, March" is not a valid id. The hash distinguishes titles with the same slug."""
    if re.fullmatch(ID_PATTERN, name):
        return name
    name = plain(clean(name))
    return f"{re.sub('[^A-Za-z0-9]+', '-', name)[:80].strip('-')}-{derive_id(name)[:8]}".lstrip("-")


def _give_ids(entries: list[FileEpisode]) -> None:
    seen: Counter[object] = Counter()
    previous: dict[object, str] = {}
    for entry in entries:
        episode, stream = entry.episode, (entry.episode.thread, entry.row.chat)
        if episode.id:
            id = episode.id
        elif entry.row.lines or entry.row.title:
            id = _paragraph_id(episode)
        elif episode.at:
            # Ties in time are broken by id, so the ids of one moment must sort as the file does.
            moment = (episode.at, episode.thread)
            id = f"{seen[moment]:05}-{_content_hash(episode)}"
            seen[moment] += 1
        else:
            # Without a time, only the previous message distinguishes one "yes" from another.
            id = derive_id(_content_hash(episode), "" if episode.kind == "json" else previous.get(stream, ""))
            seen[id] += 1
            id = derive_id(id, seen[id])
        episode.id = previous[stream] = id


def _paragraph_id(episode: NewEpisode) -> str:
    return derive_id("paragraph", _content_hash(episode))


def _content_hash(episode: NewEpisode) -> str:
    if episode.kind == "json":
        # Another order of keys is the same record, and must not look like the same id with other content.
        episode.content = json.dumps(clean(json.loads(episode.content)), ensure_ascii=False, sort_keys=True)
    role = episode.role or ("user" if episode.kind == "message" else None)
    at = episode.at and episode.at.astimezone(UTC)
    return derive_id(episode.kind, role, episode.speaker, episode.thread, at, episode.content)


def name_chats(entries: list[FileEpisode]) -> None:
    """A conversation with no name is called after the user's first message. Many share a system prompt."""
    first: dict[int, str] = {}
    for entry in sorted(entries, key=lambda entry: entry.episode.role == "system"):
        first.setdefault(entry.row.chat, f"chat-{derive_id(entry.id, entry.episode.content)[:13]}")
    for entry in entries:
        name = " ".join(plain(clean(entry.row.chat_name)).split())
        if name and not entry.episode.thread:
            entry.episode.thread = name if is_name(name) else _thread_id(name)
        elif entry.row.chat and not entry.episode.thread:
            entry.episode.thread = first[entry.row.chat]
