"""HTML: what a reader sees of a page, without its navigation. Nothing that it links to is fetched."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser

from hitherto.files.decoding import decode
from hitherto.files.documents import markdown
from hitherto.files.reading import InputFile


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


_EMPTY = _tags("area base br col embed hr img input link meta source track wbr")
_UNSEEN = _tags("title script style template noscript svg iframe canvas select button del s strike rt rp")
_HEADINGS = _tags("h1 h2 h3 h4 h5 h6")
_BLOCKS = _HEADINGS | _tags(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure"
    " footer form header hr li main nav ol p pre section summary table tbody td tfoot th thead tr ul"
)
# An element that HTML lets one leave open is closed by the next of its kind, but not from inside these.
_IMPLIED = {
    "li": (_tags("li"), _tags("ul ol")),
    "tr": (_tags("tr"), _tags("table")),
    **dict.fromkeys(("td", "th"), (_tags("td th"), _tags("tr table"))),
    **dict.fromkeys(("dt", "dd"), (_tags("dt dd"), _tags("dl"))),
}
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_SIGNATURE = re.compile(
    r"gmail_signature|moz-signature|^Signature$|AppleMailSignature|ms-outlook-mobile-signature"
)
_CHARSET = re.compile(rb"""<meta[^<>]{0,200}charset\s*=\s*["']?\s*([\w-]+)""", re.IGNORECASE)
_CHAT_APPS = {"Telegram": 'class="message default', "Discord": "chatlog__message", "Messenger": '_a6-g"'}
_MAX_DEPTH = 100


@dataclass
class _Element:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["_Element | str"] = field(default_factory=list)

    def descendants(self) -> Iterator["_Element"]:
        waiting = [self]
        while waiting:
            yield (element := waiting.pop())
            waiting += (child for child in reversed(element.children) if isinstance(child, _Element))


class _Tree(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.root = _Element("")
        self._open = [self.root]
        # Outlook's conditions, such as <![if !supportLists]>, are no HTML.
        self.feed(re.sub(r"<!\[(?!endif\]--)[^<>]{0,200}>", "", text).replace("<![", "<! ["))
        # A last tag flushes the text. `close` would too, but takes quadratic time over unclosed tags.
        self.feed("<wbr>")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _IMPLIED:
            self._close(*_IMPLIED[tag])
        if tag in _BLOCKS:
            self._close(_tags("p"), _BLOCKS)
        if tag in _HEADINGS or tag in ("p", "table", "ul", "ol"):
            self._close(_HEADINGS, _BLOCKS)
        element = _Element(tag, {name: value or "" for name, value in attrs})
        self._open[-1].children.append(element)
        if tag not in _EMPTY and (len(self._open) < _MAX_DEPTH or tag in ("script", "style")):
            self._open.append(element)

    def handle_endtag(self, tag: str) -> None:
        self._close(_HEADINGS if tag in _HEADINGS else frozenset([tag]), frozenset())

    def handle_data(self, data: str) -> None:
        self._open[-1].children.append(data)

    def _close(self, tags: frozenset[str], bounds: frozenset[str]) -> None:
        for depth in range(len(self._open) - 1, 0, -1):
            if self._open[depth].tag in tags:
                del self._open[depth:]
                return
            if self._open[depth].tag in bounds:
                return


def read_html(data: bytes, source: InputFile) -> str:
    text = decode(data, _with_stated_encoding(data, source))
    if app := next((app for app, mark in _CHAT_APPS.items() if mark in text), None):
        raise source.refusal(
            f"is a chat that {app} exported as HTML: export it as JSON, which names the speakers"
        )
    return html_to_text(text)


def html_to_text(text: str, mail: bool = False) -> str:
    """Markdown. For `mail`, plain lines, with quotations marked by ">" and no signature."""
    root = _Tree(text).root
    title = next((each for each in root.descendants() if each.tag == "title"), None)
    name = "".join(child for child in title.children if isinstance(child, str)) if title else ""
    _prune(root, mail, in_content=mail)
    blocks = list(filter(None, _Writer(mail).blocks(root)))
    if blocks and not mail and not any(each.tag == "h1" for each in root.descendants()):
        blocks.insert(0, markdown.heading(1, name))
    return "\n".join(blocks) if mail else markdown.document(blocks)


def _with_stated_encoding(data: bytes, source: InputFile) -> InputFile:
    """A page that was saved again as UTF-8 often still states its old encoding."""
    with suppress(UnicodeDecodeError):
        data.decode()
        return source
    if not source.options.encoding and (stated := _CHARSET.search(data[:4096])):
        with suppress(LookupError):
            name = codecs.lookup(stated[1].decode()).name
            if not name.startswith(("utf", "ascii", "iso8859-1")) or name == "iso8859-15":
                return replace(source, options=replace(source.options, encoding=name))
    return source


def _prune(parent: _Element, mail: bool, in_content: bool) -> None:
    kept: list[_Element | str] = []
    for child in parent.children:
        if isinstance(child, _Element):
            if _is_unseen(child, mail, in_content):
                continue
            _prune(child, mail, in_content or child.tag in ("article", "main", "section", "blockquote"))
        kept.append(child)
    parent.children = kept


def _is_unseen(element: _Element, mail: bool, in_content: bool) -> bool:
    attribute = element.attributes.get
    if element.tag in _UNSEEN or "hidden" in element.attributes or _HIDDEN.search(attribute("style", "")):
        return True
    if mail:
        return any(_SIGNATURE.search(attribute(name, "")) for name in ("class", "id"))
    around = element.tag == "nav" or (element.tag == "footer" and not in_content)
    is_anchor = element.tag == "a" and element.children in (["¶"], ["#"])
    return around or is_anchor or attribute("role") in ("navigation", "contentinfo", "search")


class _Writer:
    def __init__(self, mail: bool) -> None:
        self._mail = mail

    def blocks(self, parent: _Element) -> Iterator[str]:
        words: list[str] = []
        for child in self._flattened(parent):
            if isinstance(child, str):
                words.append(child)
            else:
                yield self._paragraph("".join(words))
                words = []
                yield from self._block(child)
        yield self._paragraph("".join(words))

    def _flattened(self, parent: _Element) -> Iterator[_Element | str]:
        """Its words and blocks, from however deep inside links and spans."""
        for child in parent.children:
            if isinstance(child, str):
                yield re.sub(r"\s+", " ", child)
            elif child.tag in _BLOCKS:
                yield child
            else:
                yield "\n" if child.tag == "br" else "^" if child.tag == "sup" and _is_power(child) else ""
                yield from self._flattened(child)

    def _paragraph(self, text: str) -> str:
        if not self._mail:
            return markdown.paragraph(text)
        lines = "\n".join(map(markdown.one_line, text.strip(" ").removesuffix("\n").split("\n")))
        return lines or (" " if "\n" in text else "")

    def _block(self, element: _Element) -> Iterator[str]:
        if element.tag in _HEADINGS and not self._mail:
            yield markdown.heading(int(element.tag[1]), self._line(element))
        elif element.tag == "pre":
            code = "".join(_verbatim(element)).strip("\n")
            yield code if self._mail or not code else f"````\n{code.replace('````', '```')}\n````"
        elif element.tag == "table" and (rows := self._rows(element)):
            yield from (
                self._line(e) for e in element.children if isinstance(e, _Element) and e.tag == "caption"
            )
            yield markdown.table(rows)
        elif element.tag == "blockquote" and self._mail:
            yield re.sub(r"(?m)^", "> ", "\n".join(filter(None, self.blocks(element))))
        elif element.tag == "li":
            first, *others = list(filter(None, self.blocks(element))) or [""]
            yield from (f"- {first}" if first and not first.startswith(("#", "`", "|")) else first, *others)
        else:
            yield from self.blocks(element)
            yield " " if self._mail and element.tag == "p" else ""

    def _line(self, element: _Element) -> str:
        parts = self._flattened(element)
        return "".join(part if isinstance(part, str) else f" {self._line(part)} " for part in parts)

    def _rows(self, table: _Element) -> list[list[str]]:
        """Empty for a table that only lays the page out."""
        inside = list(table.descendants())[1:]
        if table.attributes.get("role") == "presentation" or any(
            e.tag in {"table", *_HEADINGS} for e in inside
        ):
            return []
        rows: list[list[str]] = []
        spanning: dict[int, tuple[int, str]] = {}  # by column: the last row that a cell reaches, and its text
        for number, row in enumerate(each for each in inside if each.tag == "tr"):
            cells: list[str] = []
            for cell in (*(e for e in row.descendants() if e.tag in ("td", "th")), None):
                while spanning.get(len(cells), (-1, ""))[0] >= number:
                    cells.append(spanning[len(cells)][1])
                if cell:
                    spanning[len(cells)] = number + _span(cell, "rowspan") - 1, self._line(cell)
                    cells += [spanning[len(cells)][1], *[""] * (_span(cell, "colspan") - 1)]
            rows.append(cells)
        return rows if len(rows) > 1 and max(map(len, rows)) > 1 else []


def _span(cell: _Element, name: str) -> int:
    given = cell.attributes.get(name, "").strip()
    return max(int(given), 1) if re.fullmatch(r"[0-9]{1,2}", given) else 1


def _is_power(element: _Element) -> bool:
    """Without a mark, 10 to the power of 3 would be 103."""
    return "".join(_verbatim(element)).strip().lstrip("-−").isdigit()


def _verbatim(parent: _Element) -> Iterator[str]:
    for child in parent.children:
        yield from [child] if isinstance(child, str) else ["\n"] if child.tag == "br" else _verbatim(child)
