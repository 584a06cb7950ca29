"""Telegram Desktop's `result.json`, of one chat or of a whole account."""

from collections.abc import Iterator
from typing import Any

from hitherto.files.chats.messages import NOTICES, first_of, link, message, type_of, unix_time, with_text
from hitherto.files.reading import FormerEpisode, InputFile, Row

_CHAT_TYPES = (
    "_chat",
    "_group",
    "_supergroup",
    "_channel",
    "saved_messages",
    "replies",
    "verification_codes",
)
_LISTS = ("chats", "left_chats")


def is_export(value: dict[str, Any]) -> bool:
    if any(isinstance(value.get(key), dict) and value[key].keys() >= {"about", "list"} for key in _LISTS):
        return True
    return any(map(_is_chat, [value, *(first_of(_listed(value, key)) for key in _LISTS)]))


def read_export(export: dict[str, Any], place: str, source: InputFile) -> list[Row]:
    with source.expecting("Telegram's export"):
        chats = [export] if "messages" in export else [c for key in _LISTS for c in _listed(export, key)]
        if others := sorted(export.keys() - {"about", *_LISTS}) if "messages" not in export else ():
            source.note(f"left out what is not a chat: {', '.join(others)}")
        return with_text((row for chat in chats for row in _rows(chat, place, source)), source)


def _listed(export: dict[str, Any], key: str) -> Any:
    return export[key].get("list", []) if isinstance(export.get(key), dict) else []


def _is_chat(value: dict[str, Any]) -> bool:
    first = first_of(value.get("messages"))
    fits = value.get("messages") == [] or (
        type_of(first.get("type")) in ("message", "service") and "date" in first
    )
    return fits and str(value.get("type")).endswith(_CHAT_TYPES)


def _rows(chat: dict[str, Any], place: str, source: InputFile) -> Iterator[Row]:
    title = chat.get("name") or chat["type"].replace("_", " ")
    name = f"{title} ({chat['id']})" if chat.get("id") else title
    topics: dict[
        object, str
    ] = {}  # by message: in a forum, a topic's messages reply to the one that opened it
    for each in chat["messages"]:
        if each.get("action") == "topic_created":
            topics[each["id"]] = f"{name}: {each.get('title')}"
        elif each.get("reply_to_message_id") in topics:
            topics[each["id"]] = topics[each["reply_to_message_id"]]
        if type_of(each["type"]) != "message":
            source.left_out[NOTICES] += 1
            continue
        sender = each.get("from") or each.get("from_id") or title
        forwarded = "forwarded_from" in each  # then the words are their author's, and not the sender's
        yield message(
            f"{place}, message {each.get('id')}",
            _text(each.get("text") or ""),
            (each["forwarded_from"] or "Unknown sender") if forwarded else str(sender),
            # `date` is the clock of the machine that exported it, with no zone.
            unix_time(each["date_unixtime"], source) if each.get("date_unixtime") else each["date"],
            topics.get(each.get("id"), name),
            is_bot=chat["type"] == "bot_chat" and sender == title,
            former=_former(each, chat),
            forwarded_by=forwarded and sender,
        )


def _former(each: dict[str, Any], chat: dict[str, Any]) -> FormerEpisode:
    text = each.get("text") or ""
    if not isinstance(text, str):
        text = "\n".join(part if isinstance(part, str) else part["text"] for part in text)
    return FormerEpisode(str(each.get("id", "")), text, str(chat["id"]) if chat.get("id") else None)


def _text(text: str | list[Any]) -> str:
    """Formatted text is a list of plain and marked pieces."""
    if isinstance(text, str):
        return text
    return "".join(
        part
        if isinstance(part, str)
        else link(part["text"], part["href"])
        if part.get("href")
        else part["text"]
        for part in text
    )
