"""Reads files, folders and archives into one list of episodes, each once, and notes what was skipped."""

from datetime import datetime, timedelta

from hitherto.errors import ConfigurationError
from hitherto.files.bundles import MAX_EXPANDED_BYTES, ZIP_START, Allowance, Bundle, open_archive
from hitherto.files.chats.exports import Export, find_exports
from hitherto.files.chats.mail import Mail, name_threads, read_mail
from hitherto.files.documents import kind_of
from hitherto.files.episodes import FileEpisode, id_taken, name_chats, to_entries
from hitherto.files.formats import (
    SUFFIXES,
    is_mail,
    read_document,
    read_text,
    suffix_of,
)
from hitherto.files.reading import InputFile, Options, Row, Unreadable


class FileBatch:
    def __init__(
        self, options: Options, max_expanded: int = MAX_EXPANDED_BYTES, max_episodes: int | None = None
    ) -> None:
        self._options, self._max_expanded, self._max_episodes = options, max_expanded, max_episodes
        self._entries: dict[str, FileEpisode] = {}
        self._mails: list[Mail] = []
        self._notes: list[str] = []
        self._skipped: list[str] = []  # kept apart, so that a thousand photos do not bury the other notes

    def add_file(self, name: str, data: bytes) -> None:
        source, allowance = InputFile(name, self._options), Allowance(self._max_expanded)
        if (data.startswith(ZIP_START) or suffix_of(name) == ".zip") and not kind_of(data, source):
            self.add_bundle(open_archive(data, source, allowance))
        else:
            self._add(self._rows(data, source, allowance), source)

    def add_bundle(self, bundle: Bundle) -> None:
        unread, sound = dict.fromkeys(bundle.paths), False
        for export in find_exports(bundle):
            self.add_export(bundle, export)
            for path in [path for path in unread if path.startswith(export.root)]:
                del unread[path]
                if path not in export.chats:
                    self._skipped.append(
                        f"{bundle.where(path)}: skipped, as it holds none of the export's chats"
                    )
                elif not export.read:
                    self._add_member(bundle, path)
            sound = True
        before = len(self._notes)
        for path in unread:
            if suffix_of(path) in SUFFIXES:
                sound |= self._add_member(bundle, path)
            else:
                self._skipped.append(f"{bundle.where(path)}: skipped, as files of its kind are not read")
        if not sound:
            causes = "; ".join(self._notes[before:][:3])
            cause = f"that can be read: {causes}" if causes else f"that ends in {', '.join(SUFFIXES)}"
            raise InputFile(bundle.name, self._options).refusal(f"holds no file {cause}")

    def add_export(self, bundle: Bundle, export: Export) -> None:
        """Read an export whose files make sense only together."""
        if export.read:
            source = InputFile(bundle.where(export.root), self._options)
            self._add(export.read(source), source)

    def finish(self, now: datetime) -> tuple[list[FileEpisode], list[str]]:
        entries = list(self._entries.values())
        name_threads(self._mails)
        mails = {id(mail.row) for mail in self._mails}
        name_chats([entry for entry in entries if id(entry.row) in mails])
        # Undated episodes get rising times, so that a later message can replace an earlier one.
        for back, entry in enumerate(reversed([entry for entry in entries if entry.episode.at is None])):
            entry.episode.at = now - timedelta(microseconds=back)
        return entries, [*self._notes, *self._skipped]

    def _add_member(self, bundle: Bundle, path: str) -> bool:
        """One scan among a hundred files is no reason to refuse them all. Returns whether it was read."""
        source, data = InputFile(bundle.where(path), self._options), bundle.paths[path]()
        try:
            rows = self._rows(data, source, bundle.allowance or Allowance(self._max_expanded))
        except (Unreadable, ConfigurationError) as error:
            self._notes.append(f"skipped {error}")
            return False
        self._add(rows, source)
        return True

    def _rows(self, data: bytes, source: InputFile, allowance: Allowance) -> list[Row]:
        is_word = data.startswith(ZIP_START) and kind_of(data, source) == "docx"
        if self._options.format and not (is_word and self._options.format == "text"):
            return read_text(data, source)
        if kind := kind_of(data, source):
            return read_document(data, kind, source, allowance)
        if is_mail(data, source):
            self._mails += (mails := read_mail(data, source))
            return [mail.row for mail in mails]
        return read_text(data, source)

    def _add(self, rows: list[Row], source: InputFile) -> None:
        if self._max_episodes and len(self._entries) + len(rows) > self._max_episodes:
            cause = f"goes past the limit of {self._max_episodes:,} episodes: send it with `hitherto ingest`"
            raise source.error("", cause)
        found = to_entries(rows, source)
        self._notes += source.report() if found else [*source.report(), f"{source.name}: holds no episodes"]
        for entry in found:
            first = self._entries.setdefault(entry.id, entry)
            if (first.episode.kind, first.episode.content) != (entry.episode.kind, entry.episode.content):
                raise id_taken(entry, f"at {first.where}")
