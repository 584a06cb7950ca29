"""PDF: the text of each page, under its number."""

import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from hitherto.files.chats.speakers import speaker_of
from hitherto.files.documents import markdown
from hitherto.files.documents.libraries import reading
from hitherto.files.reading import InputFile

MAX_PAGES = 5000
_MAX_CHARACTERS = 20_000_000
_PDFIUM = threading.Lock()  # it must never run on two threads at once, even for different files
_BULLET = re.compile(r"[•◦▪●■–*-] |\(?\d{1,2}[.)] ")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_MARGIN = 2  # lines at the top or the foot of a page that may be a running header


def read_pdf(data: bytes, source: InputFile) -> str:
    with reading("a PDF", source), _PDFIUM:
        texts = list(_texts(data, source))
    pages = [_lines(text) for text in texts]
    if not any(pages):
        raise source.refusal("has no text that can be read, so it may be a scan: run it through OCR first")
    if empty := [number for number, lines in enumerate(pages, 1) if not lines]:
        source.note(f"skipped pages with no text, which may be scans: {markdown.numbered(empty)}")
    kept = list(_without_running_lines(pages))
    source.left_out["lines that repeat a header or footer"] += sum(map(len, pages)) - sum(map(len, kept))
    return markdown.document(
        block
        for number, lines in enumerate(kept, 1)
        if lines
        for block in (markdown.heading(1, f"page {number}"), *map(markdown.paragraph, _paragraphs(lines)))
    )


def _texts(data: bytes, source: InputFile) -> Iterator[str]:
    import pypdfium2

    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise source.refusal("is encrypted: save a copy without its password") from None
        raise
    with closing(pdf):
        if len(pdf) > MAX_PAGES:
            raise source.refusal(f"has more than {MAX_PAGES:,} pages: split it")
        if pdf.get_formtype():
            source.note("is a form, and what is typed in its fields was left out: print it to a PDF first")
        source.left_out["attached files"] += pdf.count_attachments()
        characters = 0
        for number in range(len(pdf)):
            with closing(_upright(pdf[number])) as page, closing(page.get_textpage()) as text:
                if (characters := characters + text.count_chars()) > _MAX_CHARACTERS:
                    raise source.refusal(f"has more than {_MAX_CHARACTERS:,} characters: split it")
                yield text.get_text_range()


def _upright(page: Any) -> Any:
    """PDFium orders lines as they are displayed, so the page is turned until most of its letters stand up."""
    import pypdfium2

    with closing(page.get_textpage()) as text:
        count = text.count_chars()
        angles = (pypdfium2.raw.FPDFText_GetCharAngle(text, n) for n in range(0, count, count // 30 + 1))
        turns = Counter(round(-math.degrees(angle) / 90) % 4 for angle in angles if angle >= 0)
    if turns:
        page.set_rotation(90 * turns.most_common(1)[0][0])
    return page


def _lines(text: str) -> list[str]:
    """Empty for a page whose fonts do not say which letters they draw, or that has only its number."""
    text = re.sub("[\x02\ufffe]", "", text).translate(
        _LIGATURES
    )  # PDFium's mark for a hyphen that ends a line
    unknown = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
    if len(unknown.findall(text)) > len(text) / 4 or not any(map(str.isalpha, text)):
        return []
    return list(filter(None, (markdown.one_line(unknown.sub(" ", line)) for line in text.splitlines())))


def _without_running_lines(pages: list[list[str]]) -> Iterator[list[str]]:
    """A header or a footer that most pages have is kept only where it first stands."""

    def margins(number: int, lines: list[str]) -> dict[int, str]:
        places = {*range(len(lines))[:_MARGIN], *range(len(lines))[-_MARGIN:]}
        own = rf"(?i)(?:(?<=page )|^(?:- )?|(?<=[|–·] )){number}(?=$| of \d| ?/ ?\d| [-|–·])"
        return {place: re.sub(own, "#", lines[place], count=1) for place in places}

    found = [margins(number, lines) for number, lines in enumerate(pages, 1)]
    counts = Counter(line for page in found for line in set(page.values()))
    running = {line for line, count in counts.items() if count >= max(3, 0.6 * len(pages))}
    seen = {"#"}
    for lines, page in zip(pages, found, strict=True):
        yield [line for place, line in enumerate(lines) if page.get(place) not in seen]
        seen |= running & set(page.values())


def _opens_item(line: str) -> bool:
    """A bullet, or a turn of a transcript, which must not be joined to the last speaker's words."""
    name, colon, _ = line[:60].partition(": ")
    return bool(_BULLET.match(line) or (colon and name[:1].isupper() and speaker_of(name)))


def _paragraphs(lines: list[str]) -> Iterator[str]:
    """A PDF knows only lines. One that nearly fills the width runs on, as does one cut in mid-sentence."""
    width = sorted(map(len, lines))[len(lines) * 3 // 4]
    parts: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        ended = line.endswith((".", "!", "?", ":", "。"))
        full = len(line) >= max(0.8 * width, 40)
        runs_on = (full or (following[:1].islower() and not ended)) and not _opens_item(following)
        parts.append(line + (" " if runs_on else "\n"))
        if ended and not runs_on:
            yield "".join(parts)
            parts = []
    yield "".join(parts)
