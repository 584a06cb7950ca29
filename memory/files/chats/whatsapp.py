"""WhatsApp's export from Android or iOS, and other chats whose lines open with a date, a time and a name."""

import re
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import PurePath

from hitherto.files.chats.messages import NOTICES, message, with_text
from hitherto.files.chats.speakers import is_label, is_log_level, speaker_of
from hitherto.files.chats.stamps import LAYOUTS, Stamp, read_stamps
from hitherto.files.chats.turns import preamble_rows
from hitherto.files.reading import InputFile, Row

_MAX_PREAMBLE = 10  # lines above the first message
_MARK = "\u200e"  # iOS puts it before whatever the app wrote, and the person did not
_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
# A notice may hold a colon too, in a group's subject: 'Mia changed the subject to "Trip: York"'.
_SENDER = re.compile(r'((?:[^:"“„«]|"[^":]*"|“[^”:]*”){1,80}):(?: |$)')
_ATTACHED = re.compile(  # a line above the caption
    r"\A(?:\u200e?[A-Z]{3}-\d{8}-WA\d+\.\w+ \([^()\n]{3,30}\)"
    r"|[^\n]{1,200}\.\w{2,5} \((?:file|Datei|archivo|arquivo|fichier|bestand|файл) \w+\))$",
    re.MULTILINE,
)
_MEDIA = (
    "omitted|attached|ausgeschlossen|weggelassen|anhang|omitid|adjunto|ocult|anex|omis|omess|absent|joint"
)
_EDITED = "edited|bearbeitet|edit[óa]|modifi|bewerkt|изменено"
_ADDED = re.compile(
    rf"(?:\A<[^<>\n]{{2,40}}>|{_MARK}<[^<>\n]{{2,200}}>|<[^<>\n]{{0,30}}(?:{_EDITED})[^<>\n]{{0,20}}>"
    rf"|{_MARK}[^\n{_MARK}]{{0,20}}(?:{_MEDIA})\w{{0,3}})\Z",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"(?:null|This message was deleted|You deleted this message|Missed (?:voice|video) call"
    r"|Waiting for this message|(?:image|video|audio|sticker|GIF|document) omitted|<attached: .*>"
    r"|Messages and calls are end-to-end encrypted\..*"
    r"|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht"
    r"|Se eliminó este mensaje|Eliminaste este mensaje"
    r"|Ce message a été supprimé|Vous avez supprimé ce message"
    r"|Mensagem apagada|Esta mensagem foi apagada|Você apagou esta mensagem"
    r"|Questo messaggio è stato eliminato|Hai eliminato questo messaggio"
    r"|Dit bericht is verwijderd|Данное сообщение удалено)\.?"
)


@dataclass
class _Entry:
    stamp: Stamp
    sender: str | None
    lines: list[str]


def read_chat(text: str, source: InputFile, with_dates: bool) -> list[Row] | None:
    """None if the text is no such chat."""
    lines = [line.rstrip() for line in text.split("\n")]
    opening = _opening(lines)
    if not opening:
        return None
    start, layout = opening
    entries = _entries(lines, start, layout)
    if not _is_chat(entries, layout):
        return None
    rows, name = [], _chat_name(source.name)
    times = read_stamps([entry.stamp for entry in entries], source) if with_dates else []
    for entry, at in zip_longest(entries, times):
        if entry.sender:
            row = message(entry.stamp.line, _own_words("\n".join(entry.lines)), entry.sender, at, name)
            if entry.sender.lower() in ("user", "assistant", "customer", "agent", "bot", "system"):
                del row.fields["role"]  # a support chat's log names roles
            rows.append(row)
    source.left_out[NOTICES] += len(entries) - len(rows)
    return [*preamble_rows(lines[:start], times[0] if times else None), *with_text(rows, source)]


def _opening(lines: list[str]) -> tuple[int, re.Pattern[str]] | None:
    filled = (number for number, line in enumerate(lines) if line.strip())
    for number, _ in zip(filled, range(_MAX_PREAMBLE), strict=False):
        if layout := next((each for each in LAYOUTS if each.match(_visible(lines[number]))), None):
            return number, layout
    return None


def _entries(lines: list[str], start: int, layout: re.Pattern[str]) -> list[_Entry]:
    entries: list[_Entry] = []
    for number, line in enumerate(lines[start:], start + 1):
        visible = _visible(line)
        if not (found := layout.match(visible)):
            entries[-1].lines.append(line)
        elif sender := _SENDER.match(visible, found.end()):
            # The text is cut from the line as written, which still has its marks.
            said = line.split(":", visible.count(":", 0, sender.end(1) + 1))[-1].removeprefix(" ")
            entries.append(_Entry(Stamp(number, found), sender[1].strip("~ "), [said]))
        else:
            entries.append(_Entry(Stamp(number, found), None, []))
    return entries


def _is_chat(entries: list[_Entry], layout: re.Pattern[str]) -> bool:
    """A log or a diary has dated lines too. A contact may be called anything, so few names are ruled out."""
    senders = [entry.sender for entry in entries if entry.sender]
    if 2 * sum(map(is_log_level, senders)) >= len(senders):
        return False
    named = [sender for sender in senders if not is_label(sender)]
    if layout in LAYOUTS[:2] and "encrypt" in entries[0].stamp.found.string:
        return True
    if layout is LAYOUTS[-1]:
        named = [sender for sender in named if speaker_of(sender)]
    # A new group's export may be mostly notices, but then its few people speak again and again.
    return 2 * len(named) >= len(entries) or len(named) >= max(4, 2 * len(set(named)))


def _visible(line: str) -> str:
    return _INVISIBLE.sub("", line).lstrip()


def _own_words(text: str) -> str:
    """Without what the app put in the place of a picture, a call or a deleted message."""
    text, attached = _ATTACHED.subn("", text.strip())
    if text.startswith(_MARK) and not attached:
        return ""
    head, tail = text[:-300], text[-300:]
    for _ in range(2):  # an edited caption has two
        tail = _ADDED.sub("", tail).rstrip()
    text = re.sub("@\u2068~? ?", "", head + tail)
    text = _INVISIBLE.sub("", text).strip()
    return "" if _PLACEHOLDER.fullmatch(text) else text


def _chat_name(file: str) -> str:
    """The chat is named only by its file. iOS calls that `_chat.txt`, in an archive with the chat's name."""
    path = PurePath(file)
    name = (path.parent.name if path.stem == "_chat" else path.name).removesuffix(".zip").removesuffix(".txt")
    return re.sub(r" ?\(\d+\)$", "", _INVISIBLE.sub("", name)) if "whatsapp" in name.lower() else ""
