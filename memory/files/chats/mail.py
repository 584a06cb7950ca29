"""Email: one message, or a mailbox of them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.header import decode_header
from email.message import Message
from email.utils import getaddresses, parsedate_to_datetime

from hitherto.errors import InvalidInput
from hitherto.files.chats.messages import message, with_text
from hitherto.files.chats.quoted_mail import own_words, split_forwarded
from hitherto.files.decoding import decode
from hitherto.files.documents.html import html_to_text
from hitherto.files.reading import InputFile, Row
from hitherto.files.times import FileTimeParser
from hitherto.graph.ids import derive_id

# With its sender and time, since not every program escapes a "From " that opens a line of a message.
_SEPARATOR = re.compile(rb"^From \S.{0,200} \d\d?:\d\d.{0,20} \d{4}.{0,10}\n(?=[!-9;-~]+:)", re.MULTILINE)
_HEADERS = re.compile(rb"(?:[!-9;-~]+:.*\n(?:[ \t]+\S.*\n)*)+")
_PREFIX = re.compile(
    r"(?:\s*(?:re|aw|sv|antw|r|res|fwd?|wg|tr|rv|enc|回复|转发)(?:\[\d+\])? ?[:：])+\s*", re.I
)
_FORWARD = re.compile(r"\s*(?:fwd?|wg|tr|rv|enc|转发) ?[:：]", re.IGNORECASE)
_UNWANTED = {"Spam", "Trash", "Draft", "Drafts"}  # Gmail's labels
# Programs name these and then use the larger sets.
_CHARSETS = {"iso-8859-1": "cp1252", "gb2312": "gb18030", "ks_c_5601-1987": "cp949", "us-ascii": "utf-8"}


@dataclass
class Mail:
    row: Row
    id: str
    parents: list[str]  # the ids of the messages that it answers, oldest first


def looks_like_mail(data: bytes) -> bool:
    start = _lines(data[:50_000])
    if _SEPARATOR.match(start):
        return True
    headers = _HEADERS.match(start)
    names = set(re.findall(rb"(?m)^([\w-]+):", headers[0].lower())) if headers else set()
    return b"from" in names and bool(names & {b"message-id", b"mime-version", b"received"})


def read_mail(data: bytes, source: InputFile) -> list[Mail]:
    """Their threads are left to `name_threads`, since a reply may be in another file."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = decode(data, source).encode()
    mails: list[Mail] = []
    for line, raw in _messages(_lines(data)):
        try:
            mails += _read(message_from_bytes(raw, policy=policy.compat32), line, source)
        except RecursionError:
            raise source.refusal(f"the message on line {line} is nested too deeply") from None
    for mail in mails:
        mail.row.chat = 0
    kept = set(map(id, with_text((mail.row for mail in mails), source)))
    return [mail for mail in mails if id(mail.row) in kept]


def name_threads(mails: list[Mail]) -> None:
    """A thread is named after the id of its first message, which its replies give even if it is missing."""
    parent = {mail.id: mail.parents[0] for mail in mails if mail.parents}
    for mail in mails:
        seen, first = set(), mail.id
        while first in parent and first not in seen:
            seen.add(first)
            first = parent[first]
        parent |= dict.fromkeys(seen - {first}, first)
        mail.row.chat_name = f"mail-{derive_id(first)[:13]}"


def _lines(data: bytes) -> bytes:
    return re.sub(rb"\r\r?\n|\r", b"\n", data).removeprefix(b"\xef\xbb\xbf").lstrip().rstrip(b"\0\x1a")


def _messages(data: bytes) -> Iterator[tuple[int, bytes]]:
    if not _SEPARATOR.match(data):
        yield 1, data
        return
    line = 1
    for raw in _SEPARATOR.split(data)[1:]:
        yield line, re.sub(rb"(?m)^>(>*From )", rb"\1", raw)
        line += raw.count(b"\n") + 1


def _read(mail: Message, line: int, source: InputFile) -> Iterator[Mail]:
    if not mail["From"]:
        if line == 1 and not mail["Message-ID"]:
            raise source.refusal("is not an email: it has no From header")
        source.left_out["messages with no sender"] += 1
        return
    if _UNWANTED & set(map(str.strip, _header(mail, "X-Gmail-Labels").split(","))):
        source.left_out["spam, drafts and deleted messages"] += 1
        return
    subject, at = _header(mail, "Subject"), _sent(mail, line, source)
    topic = subject[prefix.end() :] if (prefix := _PREFIX.match(subject)) else subject
    name, address = _sender(_raw(mail, "From"))
    parents = _ids(mail, "References") or _ids(mail, "In-Reply-To")
    own = next(iter(_ids(mail, "Message-ID")), "") or f"{address} {at} {subject}"
    parents = parents or ([] if mail["Message-ID"] else [topic] if topic else [])
    attached: list[Message] = []
    body, forwarded = split_forwarded(_body(mail, attached, line, source), bool(_FORWARD.match(subject)))
    text = own_words(body, name)
    if topic and not prefix and not mail["In-Reply-To"]:
        text = f"{topic}\n\n{text}"  # a subject often says what its body does not
    to = [each for _, each in getaddresses([_raw(mail, "To"), _raw(mail, "Cc")]) if each]
    yield Mail(message(line, text, name, at, "", subject=topic, address=address, to=to[:50]), own, parents)
    if forwarded:
        author, said_at = _sender(forwarded.sender)[0], _forwarded_at(forwarded.date, source) or at
        row = message(line, own_words(forwarded.body, author), author, said_at, "", forwarded_by=name)
        yield Mail(row, f"{own} forwarded", [own])
    for each in attached:
        yield from _read(each, line, source)


def _body(part: Message, attached: list[Message], line: int, source: InputFile) -> str:
    kind, name = part.get_content_type(), part.get_filename()
    if kind in ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"):
        source.note(
            f"the message on line {line} is encrypted, or wrapped by S/MIME, so its body was left out"
        )
        return ""
    if part.is_multipart():
        parts = [each for each in part.get_payload() if isinstance(each, Message)]
        if kind == "message/rfc822":
            attached += parts
        if part.get_content_maintype() == "message":
            return ""
        if kind == "multipart/alternative":
            # HTML marks its quotations and its signature, where plain text leaves them to be guessed.
            texts = (_body(each, attached, line, source) for each in reversed(parts))
            return next(filter(str.strip, texts), "")
        return "\n\n".join(filter(None, (_body(each, attached, line, source) for each in parts)))
    if name or part.get_content_disposition() == "attachment" or kind not in ("text/plain", "text/html"):
        source.note(f"skipped the attachment {_decoded(name or kind)[:200]}")
        return ""
    raw = part.get_payload(decode=True)
    text = _text(raw if isinstance(raw, bytes) else b"", part.get_content_charset()).replace("\r\n", "\n")
    if "-----BEGIN PGP MESSAGE-----" in text:
        source.note(f"the message on line {line} is encrypted, so its body was left out")
        return ""
    if kind == "text/html":
        return html_to_text(text, mail=True)
    if str(part.get_param("format")).lower() == "flowed":
        joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = re.sub(r"(?m)^(?!>|-- $)(.*) \n(?=[^>\n])(?!-- $)", rf"\1{joint}", text)
    return text


def _text(data: bytes, charset: str | None) -> str:
    named = _CHARSETS.get(charset or "", charset or "utf-8")
    # Text that is sound UTF-8 and not ASCII is hardly ever anything else, whatever its header says.
    for encoding in (named, "utf-8") if data.isascii() else ("utf-8", named):
        with suppress(ValueError, LookupError):
            return data.decode(encoding)
    return data.decode("cp1252", "replace")


def _raw(mail: Message, name: str) -> str:
    value = next((value for key, value in mail.raw_items() if key.lower() == name.lower()), "")
    return " ".join(_text(value.encode("utf-8", "surrogateescape"), mail.get_content_charset()).split())[
        :10_000
    ]


def _header(mail: Message, name: str) -> str:
    return _decoded(_raw(mail, name))


def _decoded(value: str) -> str:
    def word(found: re.Match[str]) -> str:
        try:
            parts = decode_header(found[0])
        except Exception:  # its errors have no common base
            return found[0]
        return "".join(_text(part, charset) if isinstance(part, bytes) else part for part, charset in parts)

    return re.sub(r"=\?[^?\s]+\?[bqBQ]\?[^?]*\?=(?:\s*=\?[^?\s]+\?[bqBQ]\?[^?]*\?=)*", word, value)


def _sender(header: str) -> tuple[str, str]:
    """The name, or else the address, and the address."""
    found = re.fullmatch(r"(.*?)[<\[](?:mailto:)?([^<>\[\]\s]+@[^<>\[\]\s]+).*", header[:500])
    commented = re.fullmatch(r"(\S+(?:@| at )\S+) \((.+)\)", header[:500])
    name, address = found.groups() if found else commented.group(2, 1) if commented else ("", header)
    name = re.sub(r" via \S.*", "", _decoded(name).replace('\\"', "")).strip(" \"'*")
    # Directories write "Chen, Mia", and she is Mia Chen everywhere else.
    if (turned := re.fullmatch(r"([^\s,]+), ([^\s,.]+(?: \w\.?)?)", name)) and turned[2].istitle():
        name = name if turned[2] in ("Inc", "Ltd", "Jr", "Sr") else f"{turned[2]} {turned[1]}"
    return name or address.removesuffix(" <>"), address.lower()


def _ids(mail: Message, name: str) -> list[str]:
    return re.findall(r"<([^<>\s]+)>", _raw(mail, name))


def _sent(mail: Message, line: int, source: InputFile) -> datetime | None:
    written = _raw(mail, "Date") or _raw(mail, "Sent")
    for each in (written, _raw(mail, "Received").rpartition(";")[2]):
        # The parser would read "9:00 PM" as the morning, in a zone called PM.
        if not re.search(r"\d ?[AP]M\b", each, re.IGNORECASE):
            with suppress(ValueError, OverflowError):
                at = parsedate_to_datetime(each)
                return at if at.tzinfo else at.replace(tzinfo=UTC if "-0000" in each else source.options.zone)
    if not (at_least := _forwarded_at(written, source)):
        source.note(f"the message on line {line} has no date that can be read, so it is dated now")
    return at_least


def _forwarded_at(written: str, source: InputFile) -> datetime | None:
    """A time as a mail program shows it to people."""
    with suppress(InvalidInput):
        return FileTimeParser(source, [written]).read(written.replace(" at ", " "), "")
    return None
