"""JSON and JSON Lines: episodes, lists of chat messages, chat apps' exports, and business records."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from hitherto.errors import InvalidInput
from hitherto.files.chats import chatgpt, claude, discord, messenger, slack, telegram
from hitherto.files.fields import fold, is_episode, match_keys, record_row, to_row
from hitherto.files.json_values import JsonValues
from hitherto.files.reading import InputFile, Row

_CHATS = ("messages", "chatmessages")
_LISTS = ("episodes", "conversations", "data", "items", "results", "records", "events")
_PAGING = {"object", "count", "total", "page", "next", "hasmore", "nextcursor", "meta", "version"}
_TOOL_KEYS = {"toolcalls", "toolcallid", "functioncall", "refusal", "annotations", "audio", "weight"}
_EXPORTS = (
    (chatgpt.is_conversation, chatgpt.read_conversation),
    (claude.is_conversation, claude.read_conversation),
    (discord.is_channel, discord.read_channel),
    (messenger.is_chat, messenger.read_chat),
    (slack.is_history, slack.read_history),
    (telegram.is_export, telegram.read_export),
)


def looks_like_json(text: str) -> bool:
    return bool(re.match(r"""\s*(?:\[\s*)?\{\s*["'}]|\s*\[\s*\]\s*$""", text[:10_000]))


def is_chat_export(text: str, source: InputFile) -> bool:
    try:
        _, first = next(iter(JsonValues(text, source)), (0, None))
    except InvalidInput:
        return False
    return isinstance(first, dict) and (slack.is_message(first) or any(fits(first) for fits, _ in _EXPORTS))


def read_json(text: str, source: InputFile) -> list[Row]:
    values, chats = JsonValues(text, source), count(1)
    if slack.is_message(_first(text, source)):
        return slack.read_day(list(values), source)
    return [row for line, value in values for row in _rows(value, str(line), values, source, chats)]


def _first(text: str, source: InputFile) -> Any:
    """The first value, if it may be one of Slack's messages. Any other file is not parsed twice."""
    return next(iter(JsonValues(text, source)), (0, None))[1] if '"ts"' in text[:20_000] else None


def _rows(
    value: Any, place: str, values: JsonValues, source: InputFile, chats: Iterator[int]
) -> Iterator[Row]:
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        value = {"messages": value}
    if not isinstance(value, dict):
        raise source.error(place, 'must be an object, such as {"content": "..."}')
    folded = {fold(key): item for key, item in value.items()}
    if value.get("record") == "graph" and "format" in value:
        raise source.error(place, "is an export of a graph: `hitherto import` reads those")
    if read := next((read for fits, read in _EXPORTS if fits(value)), None):
        yield from read(value, place, source)
    elif key := _list_key(folded, source):
        chat = next(chats) if key in _CHATS else 0
        for number, item in enumerate(folded[key], 1):
            line = str(values.line_of(item))
            for row in _rows(
                item, f"{line}, item {number}" if line == place else line, values, source, chats
            ):
                yield _in_chat(row, value, chat, source) if chat else row
    elif is_episode(value, source) or "toolcalls" in folded:
        yield _message(value, place, source)
    elif value:
        yield record_row(value, place, source)


def _list_key(folded: dict[str, Any], source: InputFile) -> str | None:
    """The key under which an envelope holds its list. An order that lists its items is no envelope."""
    for key, items in folded.items():
        if isinstance(items, list) and all(isinstance(item, dict) for item in items) and key != "content":
            bare = key in (*_CHATS, *_LISTS) and folded.keys() <= {key, *_PAGING}
            spoken = any(is_episode(item, source) for item in items[:20]) and "content" not in folded
            if bare or (spoken and (len(folded) == 1 or key in (*_CHATS, *_LISTS[:3]))):
                return key
    return None


def _in_chat(row: Row, chat: dict[str, Any], number: int, source: InputFile) -> Row:
    keys = match_keys(chat, source)
    for field, key in (
        ("thread", keys.get("thread") or keys.get("id") or "uuid"),
        ("at", keys.get("at", "")),
    ):
        if chat.get(key):
            row.fields.setdefault(field, chat[key])
    row.chat = number
    return row


def _message(value: dict[str, Any], place: str, source: InputFile) -> Row:
    if calls := [key for key in value if fold(key) in _TOOL_KEYS]:
        value = {key: item for key, item in value.items() if key not in calls}
        value = value if "content" in match_keys(value, source) else {**value, "content": None}
    row = to_row(value, place, source)
    fields, content = row.fields, row.fields.get("content")
    if isinstance(content, list) and "kind" not in fields and all(map(_is_part, content)):
        texts = [part if isinstance(part, str) else part.get("text") for part in content]
        fields["content"] = "\n".join(text for text in texts if isinstance(text, str))
    elif isinstance(content, dict | list):
        fields.setdefault("kind", "json")
    if isinstance(who := fields.get("speaker"), dict):
        fields["speaker"] = who.get("name") or who.get("username") or who.get("role") or who
    return row


def _is_part(part: Any) -> bool:
    """One part of a message that may mix text with pictures or tool calls."""
    if not isinstance(part, dict):
        return isinstance(part, str)
    has_text = "text" in part and ("type" in part or len(part) == 1)
    return has_text or bool(re.search("text|image|audio|file|tool_|thinking|refusal", str(part.get("type"))))
