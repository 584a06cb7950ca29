"""Detects a file's encoding, and decodes it."""

import codecs
import re
import unicodedata

from hitherto.errors import InvalidInput
from hitherto.files.reading import InputFile

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_NOT_TEXT = {
    b"%PDF-": "a PDF, and not text",
    b"PK\x03\x04": "a zip archive or an office document, and not text",
    b"\xd0\xcf\x11\xe0": "an office document, and not text",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"{\\rtf": "rich text: save it as plain text",
    b"\x1f\x8b": "compressed: unpack it",
}
# What other code pages and damaged UTF-8 look like when they are read as Windows-1252.
_GARBLED = re.compile(
    r"[À-ÿ]{4}|[^\x00-\x7f]{6}|[a-z][À-ÞŠŒŽŸ]|[A-Za-z][ƒ†‡ˆ‰‹›˜¡-¦¨-¬¯±µ¶¸-º¼-¿×÷³][a-z]|[ÂÃ][\xa0-\xbf]|â€"
)


def decode(data: bytes, source: InputFile) -> str:
    """The text, with Unix line ends and no byte-order mark."""
    for start, what in _NOT_TEXT.items():
        if data.startswith(start):
            raise InvalidInput(f"{source.name}: is {what}")
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    encoding = encoding or source.options.encoding or _guess_utf16(data)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        if encoding:
            line = data[: error.start].decode(encoding, "replace").count("\n") + 1
            raise source.error(line, f"is not {encoding} text") from None
        text = _windows(data, data.count(b"\n", 0, error.start) + 1, source)
    except (LookupError, UnicodeError):
        raise InvalidInput(f"--encoding: {encoding!r} is not a known encoding") from None
    text = re.sub("\r\r?\n|\r", "\n", text)
    # Files that were joined end to end each bring their mark, and DOS ended a file with Ctrl-Z.
    text = text.replace("\n\ufeff", "\n").lstrip("\ufeff").rstrip("\x00\x1a")
    if "\x00" in text:
        raise source.error(text.count("\n", 0, text.index("\x00")) + 1, "holds a NUL, so it is not text")
    return text


def plain(text: str) -> str:
    """Normalise invisible differences: line ends, no-break spaces and Unicode composition."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\xa0", " ")).strip()


def _guess_utf16(data: bytes) -> str | None:
    """Detect UTF-16 that has no byte-order mark, by the zero byte in each Latin letter."""
    even, odd = data[:4000:2].count(0), data[1:4000:2].count(0)
    if len(data) % 2 or max(even, odd) <= max(4 * min(even, odd), len(data[:4000]) // 20):
        return None
    return "utf-16-be" if even > odd else "utf-16-le"


def _windows(data: bytes, line: int, source: InputFile) -> str:
    text = data.decode("cp1252", "replace")
    mixed = re.search(rb"[\xc3-\xd1][\x80-\xbf][A-Za-z]|\xe2\x80[\x90-\xa6]", data)
    if mixed or "\ufffd" in text or _GARBLED.search(text):
        hint = "name its encoding with --encoding, such as cp1250, cp1251, shift_jis or mac_roman"
        raise source.error(line, f"is not UTF-8, and does not look like Windows-1252: {hint}")
    source.note("read as Windows-1252; --encoding names another")
    return text
