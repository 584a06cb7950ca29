"""Picks a file's reader, by its name or else by its content."""

import re
from dataclasses import replace
from pathlib import PurePath

from hitherto.errors import InvalidInput
from hitherto.files.bundles import Allowance
from hitherto.files.chats.mail import looks_like_mail
from hitherto.files.chats.transcripts import read_transcript
from hitherto.files.decoding import decode
from hitherto.files.documents import DOCUMENT_SUFFIXES, DocumentKind, kind_of, passage_rows, to_markdown
from hitherto.files.documents.sheets import read_workbook
from hitherto.files.json_files import is_chat_export, looks_like_json, read_json
from hitherto.files.prose import read_prose
from hitherto.files.reading import Format, InputFile, Row
from hitherto.files.tables import looks_like_table, read_table
from hitherto.ingest.pipeline.batch import EXTRACT
from hitherto.ingest.transcripts import TRANSCRIPT
from hitherto.schemas.documents import NewDocument
from hitherto.schemas.validation import parse

MAIL_SUFFIXES = (".eml", ".mbox")
CAPTION_SUFFIXES = (".vtt", ".srt")
_FORMATS: dict[str, Format] = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".md", ".markdown", ".mdx", ".rst", *CAPTION_SUFFIXES), "text"),
}
# What is read in a folder. Excel gives the name .txt to TSV, so that one is told by its content.
SUFFIXES = (*_FORMATS, ".txt", *MAIL_SUFFIXES, *DOCUMENT_SUFFIXES)
_SPOKEN = (None, "docx", "pdf", "html")  # the kinds of document that may hold a transcript
_PAGE_HEADING = re.compile(r"^# page \d+\n\n", re.MULTILINE)
_READERS = {"json": read_json, "csv": read_table, "text": read_prose}


def suffix_of(name: str) -> str:
    path = PurePath(name)
    return ".mbox" if path.name == "mbox" else path.suffix.lower()  # as Apple Mail names a mailbox


def is_mail(data: bytes, source: InputFile) -> bool:
    suffix = suffix_of(source.name)
    return suffix in MAIL_SUFFIXES or (suffix not in _FORMATS and looks_like_mail(data))


def read_text(data: bytes, source: InputFile) -> list[Row]:
    text = decode(data, source)
    if source.options.format == "text":
        return _kept_whole(read_prose(text, source))
    if source.options.format:
        return _READERS[source.options.format](text, source)
    format = _FORMATS.get(suffix_of(source.name)) or ("json" if looks_like_json(text) else None)
    if format in (None, "text") and (rows := read_transcript(text, source)) is not None:
        return rows
    return _READERS[format or ("csv" if looks_like_table(text, source) else "text")](text, source)


def _kept_whole(rows: list[Row]) -> list[Row]:
    """Or a paragraph that looks like a transcript would be split when it is stored."""
    return [
        replace(row, fields=row.fields | {"metadata": row.fields.get("metadata", {}) | {TRANSCRIPT: False}})
        for row in rows
    ]


def read_document(data: bytes, kind: DocumentKind, source: InputFile, allowance: Allowance) -> list[Row]:
    rows: list[Row] = []
    if kind == "xlsx":
        rows, text = read_workbook(data, source, allowance)
    else:
        text = to_markdown(data, kind, source, allowance)
    if source.options.format == "text":
        return _kept_whole(passage_rows(text, source))
    # Teams and others save a meeting's transcript for Word.
    if kind == "docx" and (turns := read_transcript(text, source)) is not None:
        return turns
    return [*rows, *passage_rows(text, source)]


def to_document(name: str, data: bytes, source: InputFile, allowance: Allowance) -> NewDocument | None:
    """A file as a document that is kept up to date. None for a conversation, which has no versions."""
    kind, suffix = kind_of(data, source), suffix_of(source.name)
    if not kind and (is_mail(data, source) or suffix in (".zip", *CAPTION_SUFFIXES)):
        return None
    text, metadata = to_markdown(data, kind, source, allowance) if kind else decode(data, source), {}
    if not kind and looks_like_json(text) and is_chat_export(text, source):
        return None
    spoken = _PAGE_HEADING.sub("", text) if kind == "pdf" else text
    if kind in _SPOKEN and read_transcript(spoken, InputFile("", source.options), with_dates=False):
        if kind == "docx" or not (kind or suffix in _FORMATS):
            return None
        # Minutes get edited, so they stay a document. But every "I" would be given to one person.
        source.note("is a conversation, so it can be searched but gives no facts: `hitherto ingest` reads it")
        metadata = {EXTRACT: False}
    try:
        return parse(NewDocument, {"name": name, "content": text, "metadata": metadata})
    except InvalidInput as error:
        raise source.refusal(str(error)) from None
