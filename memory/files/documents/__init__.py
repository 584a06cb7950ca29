"""PDF, Word, PowerPoint, Excel and HTML. Each becomes Markdown, whose headings cite its passages."""

import re
from pathlib import PurePath
from typing import Literal

from hitherto.files.bundles import ZIP_START, Allowance, open_zip
from hitherto.files.documents.html import read_html
from hitherto.files.documents.pdf import read_pdf
from hitherto.files.documents.sheets import read_sheets
from hitherto.files.documents.slides import read_slides
from hitherto.files.documents.word import read_word
from hitherto.files.reading import InputFile, Row
from hitherto.ingest.passages import passages

DocumentKind = Literal["pdf", "docx", "pptx", "xlsx", "html"]

_KINDS: dict[str, DocumentKind] = {
    ".pdf": "pdf", ".docx": "docx", ".pptx": "pptx", ".xlsx": "xlsx", ".html": "html", ".htm": "html",
}  # fmt: skip
DOCUMENT_SUFFIXES = tuple(_KINDS)
_FOLDERS: dict[str, DocumentKind] = {"word": "docx", "ppt": "pptx", "xl": "xlsx"}
_OFFICE = {"docx": read_word, "pptx": read_slides, "xlsx": read_sheets}
_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html[\s>])", re.IGNORECASE)
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def kind_of(data: bytes, source: InputFile) -> DocumentKind | None:
    """Content counts before the name, since downloads are often misnamed. None if it is no document."""
    if data.startswith(b"%PDF-"):
        return "pdf"
    if data.startswith(_COMPOUND_FILE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise source.refusal("is encrypted: save a copy without its password")
        raise source.refusal("is in an old Office format: save it as DOCX, PPTX or XLSX, or a message as EML")
    suffix = PurePath(source.name).suffix.lower()
    if data.startswith(ZIP_START):
        names = open_zip(data, source).namelist()
        if "mimetype" in names:
            raise source.refusal("is OpenDocument or EPUB: save it as DOCX, PPTX, XLSX or PDF")
        folders = [name.partition("/")[0] for name in names] if "[Content_Types].xml" in names else []
        return next((_FOLDERS[folder] for folder in folders if folder in _FOLDERS), _KINDS.get(suffix))
    return "html" if _HTML.match(data[:1000]) else _KINDS.get(suffix)


def to_markdown(data: bytes, kind: DocumentKind, source: InputFile, allowance: Allowance) -> str:
    if kind == "pdf":
        return read_pdf(data, source)
    text = read_html(data, source) if kind == "html" else _OFFICE[kind](data, source, allowance)
    if not text.strip():
        raise source.refusal("holds no text")
    return text


def passage_rows(text: str, source: InputFile) -> list[Row]:
    """Each passage opens with a line that cites it: the file's name, and then its page or headings."""
    name, rows = PurePath(source.name).name, []
    for passage in passages(name, text):
        fields = {"kind": "text", "content": passage, "metadata": {"content_kind": "reference", "file": name}}
        rows.append(Row("", fields, title=passage.partition("\n")[0]))
    return rows
