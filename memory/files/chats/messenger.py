"""Messenger: Facebook's and Instagram's `message_1.json`, and the download of end-to-end encrypted chats."""

import re
import unicodedata
from typing import Any

from hitherto.files.chats.messages import NOTICES, first_of, message, unix_time, with_text
from hitherto.files.reading import InputFile, Row

_EVENTS = ("Call", "Subscribe", "Unsubscribe", "placeholder")
# The export gives these as if they had been typed.
_NOTICE = re.compile(
    r"(?:.{1,80} )?[Rr]eacted \S{1,12} to your message|Liked a message|.{1,80} sent an attachment\."
    r"|You are now connected on Messenger\.?"
)
_DEED = re.compile(
    r" (?:named the group|changed the (?:group|theme|chat)|set (?:the|your|\w+ own) (?:nickname|emoji|quick)"
    r"|left the group|created the group|(?:added|removed) .* (?:to|from) the group|(?:un)?pinned a message"
    r"|(?:started|joined) (?:a|the) (?:video |audio )?(?:call|chat)|unsent a message)"
)


def is_chat(value: dict[str, Any]) -> bool:
    first = first_of(value.get("messages")).keys()
    if "participants" in value and value.get("messages") == []:
        return "thread_path" in value or "threadName" in value
    return first >= {"sender_name", "timestamp_ms"} or ("threadName" in value and "senderName" in first)


def read_chat(chat: dict[str, Any], place: str, source: InputFile) -> list[Row]:
    with source.expecting("Messenger's export"):
        # `message_2.json` and so on belong to the same chat, which its path tells from others of its title.
        name = (
            chat.get("threadName") or chat.get("thread_path", "").rpartition("/")[2] or chat.get("title", "")
        )
        title = _repaired(chat.get("title") or "")
        numbered = list(enumerate(chat["messages"], 1))
        rows = []
        for number, each in sorted(numbered[::-1] if "threadName" not in chat else numbered, key=_time):
            speaker, text = each.get("senderName"), each.get("text") or ""
            if speaker is None:
                speaker, text = _repaired(each["sender_name"]), _repaired(each.get("content") or "")
            if _is_notice(each, speaker, text):
                source.left_out[NOTICES] += 1
            else:
                at, where = unix_time(_time((number, each)), source), f"{place}, message {number}"
                rows.append(
                    message(where, text, speaker or "Unknown sender", at, _repaired(name), title=title)
                )
        return with_text(rows, source)


def _time(numbered: tuple[int, dict[str, Any]]) -> float:
    """In seconds, which early exports have in the place of milliseconds."""
    time = float(numbered[1].get("timestamp_ms") or numbered[1]["timestamp"])
    return time / 1000 if time > 1e11 else time


def _is_notice(each: dict[str, Any], speaker: str, text: str) -> bool:
    if (
        each.get("is_unsent")
        or each.get("isUnsent")
        or "call_duration" in each
        or each.get("type") in _EVENTS
    ):
        return True
    names = filter(None, ("You", speaker, speaker.partition(" ")[0]))
    deed = any(text.startswith(name) and _DEED.match(text[:300], len(name)) for name in names)
    return deed or bool(_NOTICE.fullmatch(text.strip()))


def _repaired(text: str) -> str:
    """Facebook writes each byte of UTF-8 as a character of its own. Sound text fails this, and is kept."""
    try:
        return unicodedata.normalize("NFC", text).encode("latin-1").decode()
    except UnicodeError:
        return text
