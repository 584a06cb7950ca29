"""Keeps a graph in step with a folder. The graph is the only state, so a run that stops can be run again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from hitherto import ConfigurationError, Graph, InvalidInput, NotFound
from hitherto.files.bundles import Allowance
from hitherto.files.documents import DOCUMENT_SUFFIXES
from hitherto.files.formats import CAPTION_SUFFIXES, MAIL_SUFFIXES, suffix_of, to_document
from hitherto.files.reading import InputFile, Options, Unreadable
from hitherto.schemas.documents import NewDocument, digest_of
from hitherto.serve.files.folders import read_bytes, walk
from hitherto.serve.files.git import Repository
from hitherto.serve.files.storing import batches, when_there_is_room
from hitherto.serve.files.synced_chats import SyncedChats
from hitherto.text.clean import clean
from hitherto.text.dates.written import DateOrder

_PROSE = (".md", ".markdown", ".mdx", ".txt", ".rst", ".adoc")
DOCUMENTS = tuple(f"*{each}" for each in (*_PROSE, *DOCUMENT_SUFFIXES, *MAIL_SUFFIXES, *CAPTION_SUFFIXES))
_SHORT_ID = 12
_MAX_MESSAGE_LENGTH = 20_000


@dataclass(frozen=True)
class Folder:
    path: Path
    name: str  # its documents are `name/path`, and its commits `name@id`
    include: Sequence[str]
    exclude: Sequence[str]
    encoding: str | None
    repository: Repository | None
    commits: int
    zone: tzinfo = UTC  # this and the order are for conversations
    date_order: DateOrder | None = None

    @property
    def options(self) -> Options:
        return Options(encoding=self.encoding, date_order=self.date_order, zone=self.zone)


@dataclass
class SyncReport:
    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0
    commits: int = 0
    messages: int = 0  # that conversations have gained
    unread: list[str] = field(default_factory=list)  # why each file that could not be read was left as it was
    skipped: list[str] = field(default_factory=list)  # the paths of files of other kinds
    notes: list[str] = field(default_factory=list)  # on scans, and on what was left out of a file


def sync_folder(graph: Graph, folder: Folder) -> SyncReport:
    report, before = SyncReport(), _digests(graph)
    paths = {clean(f"{folder.name}/{path}"): path for path in _paths(folder, report)}
    gone = [name for name in before if name.startswith(f"{folder.name}/") and name not in paths]
    chats = SyncedChats(graph, folder.path, folder.options)
    # Removals come last, so that the facts of a renamed file stay true throughout.
    changes = (_changed(folder, paths, before, report, chats), _commits(folder, before), map(_ended, gone))
    sent = 0
    for batch in batches((new for each in changes for new in each), lambda document: len(document.content)):
        when_there_is_room(graph, partial(graph.put_documents, batch, wait=False))
        sent += len(batch)
    if not sent and not before:
        graph.put_documents([], wait=False)  # creates the graph
    _count(report, folder.name, before, _digests(graph) if sent else before)
    return report


def _digests(graph: Graph) -> dict[str, str]:
    try:
        return {document.name: document.digest for document in graph.documents()}
    except NotFound:
        return {}


def _paths(folder: Folder, report: SyncReport) -> list[str]:
    ignored = folder.repository.ignored() if folder.repository else set()
    paths = list(walk(folder.path, lambda path: path in ignored or _matches(path, folder.exclude)))
    report.skipped = [path for path in paths if not _matches(path, folder.include)]
    return [path for path in paths if _matches(path, folder.include)]


def _matches(path: str, patterns: Sequence[str]) -> bool:
    """By its whole path or its last part, in any letter case."""
    path = path.rstrip("/").lower()
    parts = (path, path.rpartition("/")[2])
    return any(fnmatchcase(part, pattern.lower().rstrip("/")) for part in parts for pattern in patterns)


def _changed(
    folder: Folder, paths: dict[str, str], before: dict[str, str], report: SyncReport, chats: SyncedChats
) -> Iterator[NewDocument]:
    exported = chats.add_exports(paths.values())
    for name, path in ((name, path) for name, path in paths.items() if path not in exported):
        source = InputFile(str(folder.path / path), folder.options)
        try:
            data = read_bytes(folder.path / path, source.name)
            document = to_document(name, data, source, Allowance())
        except (InvalidInput, ConfigurationError) as error:
            # A scan that was never read would otherwise fail every run.
            hopeless = (
                isinstance(error, Unreadable | ConfigurationError) and suffix_of(path) in DOCUMENT_SUFFIXES
            )
            if hopeless and name not in before:
                report.notes.append(f"skipped {error}")
            else:
                report.unread.append(str(error))
            continue
        if document is None:
            chats.add_file(path, data)
        elif digest_of(name, document.content) != before.get(name, digest_of(name, "")):
            report.notes += source.report()
            yield document.model_copy(update={"at": _changed_at(folder, path)})
    report.messages = chats.store()
    report.unread += chats.unread
    report.notes += chats.notes
    # An earlier release kept these as documents.
    yield from (_ended(name) for name, path in paths.items() if path in chats.read and name in before)


def _changed_at(folder: Folder, path: str) -> datetime:
    """A fresh clone gives every file the same time, so git's comes first."""
    committed = folder.repository.last_change(path) if folder.repository else None
    return committed or datetime.fromtimestamp((folder.path / path).stat().st_mtime, UTC)


def _commits(folder: Folder, before: dict[str, str]) -> Iterator[NewDocument]:
    if folder.repository is None or not folder.commits:
        return
    ids = {f"{folder.name}@{id[:_SHORT_ID]}": id for id in folder.repository.commit_ids()}
    new = [id for name, id in list(ids.items())[: folder.commits] if name not in before]
    for commit in folder.repository.commits(reversed(new)):
        yield NewDocument(
            name=f"{folder.name}@{commit.id[:_SHORT_ID]}",
            content=commit.text[:_MAX_MESSAGE_LENGTH],
            at=commit.at,
            speaker=commit.author[:200],
            metadata={"content_kind": "changelog", "commit": commit.id},
        )
    # An amended or rebased commit is no longer in the history. A shallow clone cannot tell.
    if not folder.repository.is_shallow():
        yield from (_ended(name) for name in before if _is_commit(name, folder.name) and name not in ids)


def _is_commit(name: str, folder: str) -> bool:
    return name[:-_SHORT_ID] == f"{folder}@" and "/" not in name


def _ended(name: str) -> NewDocument:
    return NewDocument(name=name, content="")


def _count(report: SyncReport, folder: str, before: dict[str, str], after: dict[str, str]) -> None:
    for name in before.keys() | after.keys():
        if name.startswith(f"{folder}/"):
            report.added += name not in before
            report.removed += name not in after
            report.changed += name in before and name in after and before[name] != after[name]
            report.unchanged += before.get(name) == after.get(name)
        report.commits += _is_commit(name, folder) and name not in before
