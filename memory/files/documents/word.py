"""Word: headings, paragraphs, lists, tables, text boxes and footnotes, with tracked changes accepted."""

import re
from collections.abc import Iterator
from typing import Any

from hitherto.files.bundles import Allowance
from hitherto.files.documents import markdown
from hitherto.files.documents.libraries import reading, unpacked
from hitherto.files.reading import InputFile

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# A text box is stored twice, the second time as a fallback for old versions.
_UNSEEN = ("del", "moveFrom", "Fallback", "pPr", "rPr", "rt")


def read_word(data: bytes, source: InputFile, allowance: Allowance) -> str:
    with reading("a Word document", source):
        import docx

        document = docx.Document(unpacked(data, source, allowance))
        return markdown.document(_Reader(document, source).blocks(document.element.body))


class _Reader:
    """It walks the XML, since python-docx's own text leaves out insertions, text boxes and form fields."""

    def __init__(self, document: Any, source: InputFile) -> None:
        from docx.oxml import parse_xml

        self._styles = {style.get(f"{_W}styleId"): style for style in document.styles.element}
        self._notes: dict[tuple[str, str], Any] = {}
        source.left_out["embedded documents"] += len(document.element.findall(f".//{_W}altChunk"))
        for relation in document.part.rels.values():
            kind = relation.reltype.rpartition("/")[2]
            if kind not in ("footnotes", "endnotes", "comments", "header", "footer"):
                continue
            root = parse_xml(relation.target_part.blob)
            if kind in ("footnotes", "endnotes"):
                self._notes |= {(f"{_tag(note)}Reference", note.get(f"{_W}id")): note for note in root}
            elif kind == "comments":
                source.left_out["comments"] += len(root)
            else:
                source.left_out["page headers and footers"] += bool("".join(self._words(root)).strip())

    def blocks(self, parent: Any) -> Iterator[str]:
        for element in parent:
            if _tag(element) == "p":
                yield self._paragraph(element)
            elif _tag(element) == "tbl":
                yield markdown.table(self._rows(element))
            elif _tag(element) not in _UNSEEN:
                yield from self.blocks(element)

    def _paragraph(self, element: Any) -> str:
        text, styles = "".join(self._words(element)), list(self._styles_of(element))
        names = [(_value(style, "name") or "").lower() for style in styles]
        if not text.strip() or any(re.fullmatch(r"toc \d", name) for name in names):
            return ""
        # A style's name is stored in English, whatever the language of Word.
        for holder, name in zip([element, *styles], ["", *names], strict=True):
            if name == "title":
                return markdown.heading(1, text)
            if numbered := re.fullmatch(r"heading (\d)", name):
                return markdown.heading(int(numbered[1]) + 1, text)
            if level := _value(holder, "pPr", "outlineLvl"):
                if level == "9":  # body text
                    break
                return markdown.heading(int(level) + 2, text)
        listed = any(_value(each, "pPr", "numPr", "numId") not in (None, "0") for each in (element, *styles))
        return markdown.paragraph(f"- {text}" if listed else text)

    def _styles_of(self, element: Any) -> Iterator[Any]:
        """A paragraph's style, and those that it is based on."""
        id, seen = _value(element, "pPr", "pStyle"), set()
        while id and id in self._styles and id not in seen:
            seen.add(id)
            yield self._styles[id]
            id = _value(self._styles[id], "basedOn")

    def _rows(self, table: Any) -> Iterator[list[str]]:
        above: list[str] = []
        for row in _within(table, "tr"):
            cells = [""] * min(int(_value(row, "trPr", "gridBefore") or 0), 63)
            for cell in _within(row, "tc"):
                text = "".join(self._words(cell))
                merged = cell.find(f"{_W}tcPr/{_W}vMerge") is not None
                if merged and _value(cell, "tcPr", "vMerge") != "restart" and len(cells) < len(above):
                    text = above[len(cells)]
                cells += [text, *[""] * (min(int(_value(cell, "tcPr", "gridSpan") or 1), 63) - 1)]
            yield (above := cells)

    def _words(self, parent: Any) -> Iterator[str]:
        for element in parent:
            tag = _tag(element)
            if tag == "t":
                is_raised = _value(parent, "rPr", "vertAlign") == "superscript"
                yield markdown.raised(element.text or "") if is_raised else element.text or ""
            elif tag in _CHARACTERS:
                yield _CHARACTERS[tag]
            elif (note := self._notes.pop((tag, element.get(f"{_W}id")), None)) is not None:
                yield f" [{markdown.one_line(''.join(self._words(note)))}]"
            elif tag not in _UNSEEN and not _is_hidden(element):
                edge = "\n" if tag == "p" else ""
                yield from (edge, *self._words(element), edge)


def _within(parent: Any, tag: str) -> Iterator[Any]:
    """Rows and cells may be wrapped in form fields."""
    for element in parent:
        if _tag(element) == tag:
            yield element
        elif _tag(element) in ("sdt", "sdtContent", "customXml"):
            yield from _within(element, tag)


def _is_hidden(element: Any) -> bool:
    """Struck-out words count as hidden: without the line through them they would seem to hold."""
    marks = (_value(element, "rPr", mark) for mark in ("vanish", "strike", "dstrike"))
    return any(mark not in (None, "0", "false", "off") for mark in marks)


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(element: Any, *path: str) -> str | None:
    found = element.find("/".join(_W + step for step in path))
    return None if found is None else str(found.get(f"{_W}val"))
