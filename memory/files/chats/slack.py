"""Slack's export: a folder for each channel with a file for each day, and `users.json` for the names."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

from hitherto.files.bundles import Bundle
from hitherto.files.chats.messages import (
    ATTACHMENTS,
    NOTICES,
    first_of,
    link,
    message,
    type_of,
    unix_time,
    with_text,
)
from hitherto.files.reading import InputFile, Row

DAY_FILE = re.compile(r"(|.*/)([^/]+)/\d{4}-\d\d-\d\d\.json")
USER_LISTS = ("users.json", "org_users.json")
CHANNEL_LISTS = ("channels.json", "groups.json", "mpims.json")
_SPOKEN = (None, "bot_message", "file_share", "me_message", "reply_broadcast", "thread_broadcast")
_MARKUP = re.compile(r"<((?:[@#!]|\w+:)[^<>|]+)(?:\|([^<>]*))?>")
_EMPHASIS = re.compile(r"(?<![\w*/])([*_])(?=\S)([^*_\n]{1,200}?)(?<=\S)\1(?![\w*/])")


def is_message(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and type_of(value.get("type")) == "message"
        and "content" not in value
        and bool(re.fullmatch(r"\d{9,10}(\.\d+)?", str(value.get("ts"))))
    )


def read_export(bundle: Bundle, root: str, source: InputFile) -> list[Row]:
    def listed(files: tuple[str, ...]) -> list[dict[str, Any]]:
        return [each for file in files if root + file in bundle.paths for each in bundle.json(root + file)]

    with source.expecting("Slack's export"):
        users = listed(USER_LISTS)
        names = {user["id"]: _name(user.get("profile") or {}, user) or user["id"] for user in users}
        names |= {channel["id"]: channel["name"] for channel in listed(CHANNEL_LISTS)}
        bots = {user["id"] for user in users if user.get("is_bot")} | {"USLACKBOT"}
        rows: list[Row] = []
        for day in filter(None, map(DAY_FILE.fullmatch, bundle.paths)):
            if day[1] == root:
                messages = [("", each) for each in bundle.json(day[0])]
                rows += _rows(messages, day[2], names, bots, source)
        return with_text(rows, source)


def is_history(value: dict[str, Any]) -> bool:
    return is_message(first_of(value.get("messages")))


def read_history(reply: dict[str, Any], place: str, source: InputFile) -> list[Row]:
    """What Slack's API gives for a channel."""
    return read_day([(place, each) for each in reply["messages"]], source)


def read_day(messages: list[tuple[Any, Any]], source: InputFile) -> list[Row]:
    """One file without the rest of its export, in which most messages carry their author's profile."""
    with source.expecting("Slack's export"):
        names = {m["user"]: _name(m["user_profile"]) for _, m in messages if m.get("user_profile")}
        channel = PurePath(source.name).parent.name or "slack"
        return with_text(_rows(messages, channel, names, set(), source), source)


def _rows(
    messages: list[tuple[Any, Any]], channel: str, names: Mapping[str, str], bots: set[str], source: InputFile
) -> Iterator[Row]:
    for place, each in sorted(messages, key=lambda pair: float(pair[1]["ts"])):
        if each.get("subtype") not in _SPOKEN:
            source.left_out[NOTICES] += 1
            continue
        user = each.get("user")
        # A person who posts through an app has a `bot_id` too.
        is_bot = (
            user in bots or each.get("subtype") == "bot_message" or ("bot_id" in each and user not in names)
        )
        own = _name(each.get("user_profile") or each.get("bot_profile") or {}) or each.get("username")
        if not (speaker := names.get(user) or own):
            source.note("some speakers are known only by their ids: give the whole export, with users.json")
        text = each.get("text") or ""
        if is_bot and not text:  # under a person's message, these are previews of other people's words
            text = "\n".join(
                part.get("text") or part.get("fallback", "") for part in each.get("attachments", ())
            )
        source.left_out[ATTACHMENTS] += len(each.get("files") or ())
        thread = f"{channel}:{each['thread_ts']}" if each.get("thread_ts") else channel
        at, speaker = unix_time(each["ts"], source), speaker or user or each.get("bot_id")
        yield message(place, _plain(text, names), speaker, at, thread, is_bot=is_bot, channel=channel)


def _name(*profiles: dict[str, Any]) -> str:
    keys = ("real_name", "display_name", "name")
    return next((profile[key] for key in keys for profile in profiles if profile.get(key)), "")


def _plain(text: str, names: Mapping[str, str]) -> str:
    def words(found: re.Match[str]) -> str:
        target, label = found[1], found[2] or ""
        name = names.get(target[1:]) or label
        if target[0] == "@":
            return name or target
        if target[0] == "#":
            return f"#{name or target[1:]}"
        return (label or f"@{target[1:].partition('^')[0]}") if target[0] == "!" else link(label, target)

    if "`" not in text:
        text = _EMPHASIS.sub(r"\2", text)
    # Slack escapes these three and no others.
    return _MARKUP.sub(words, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
