"""Discord: a channel that DiscordChatExporter saved as JSON, and an account's own data package."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from hitherto.files.bundles import Bundle
from hitherto.files.chats.messages import NOTICES, message, type_of, with_text
from hitherto.files.reading import FormerEpisode, InputFile, Row

PACKAGE_FILE = re.compile(r"(|.*/)messages/c?(\d+)/messages\.(?:json|csv)", re.IGNORECASE)
# Older versions write a type that they have no name for as its number. 20 and 23 are answers to commands.
_SPOKEN = ("default", "reply", "chatinputcommand", "contextmenucommand", "0", "19", "20", "23")
_MARKUP = re.compile(r"<(@[!&]?|#)(\d+)>|<a?(:\w+:)\d+>|<t:(\d{1,10})(?::\w)?>")


def is_channel(value: dict[str, Any]) -> bool:
    return all(isinstance(value.get(key), dict) for key in ("guild", "channel")) and "messages" in value


def read_channel(export: dict[str, Any], place: str, source: InputFile) -> list[Row]:
    with source.expecting("Discord's export"):
        channel, rows = export["channel"], []
        name = f"{channel.get('name') or 'channel'} ({channel['id']})"
        for each in export["messages"]:
            if type_of(each.get("type", "Default")) not in _SPOKEN:
                source.left_out[NOTICES] += 1
                continue
            author, where = each["author"], f"{place}, message {each.get('id')}"
            text = _plain(each["content"], {user["id"]: _name(user) for user in each.get("mentions", ())})
            at, server = each["timestamp"], export["guild"].get("name")
            is_bot, former = author.get("isBot"), FormerEpisode(str(each.get("id", "")), each["content"])
            rows.append(
                message(where, text, _name(author), at, name, is_bot=is_bot, former=former, server=server)
            )
        return with_text(rows, source)


def read_package(bundle: Bundle, root: str, source: InputFile) -> list[Row]:
    """It holds only what its owner wrote."""
    paths = {path.lower(): path for path in bundle.paths}

    def optional(path: str) -> Any:
        return bundle.json(paths[key]) if (key := f"{root}{path}".lower()) in paths else {}

    with source.expecting("Discord's data package"):
        owner, titles = optional("account/user.json"), optional("messages/index.json")
        people = [owner, *(friend.get("user", {}) for friend in owner.get("relationships", ()))]
        names = {person["id"]: _name(person) for person in people if "id" in person}
        rows = []
        for found in filter(None, map(PACKAGE_FILE.fullmatch, bundle.paths)):
            if found[1] == root:
                name = f"{titles.get(found[2]) or 'channel'} ({found[2]})"
                for at, text in sorted(_own_messages(bundle, found[0], source)):
                    rows.append(message("", _plain(text, names), _name(owner), at, name))
        return with_text(rows, source)


def _own_messages(bundle: Bundle, path: str, source: InputFile) -> Iterator[tuple[datetime, str]]:
    is_table = path.lower().endswith(".csv")
    for each in csv.DictReader(io.StringIO(bundle.text(path))) if is_table else bundle.json(path):
        at = datetime.fromisoformat(each["Timestamp"])
        yield at.replace(tzinfo=at.tzinfo or UTC).astimezone(source.options.zone), each["Contents"] or ""


def _name(user: dict[str, Any]) -> Any:
    return user.get("nickname") or user.get("global_name") or user.get("name") or user.get("username")


def _plain(text: str, names: Mapping[str, str]) -> str:
    def words(found: re.Match[str]) -> str:
        if found[4]:
            return f"{datetime.fromtimestamp(int(found[4]), UTC):%Y-%m-%d %H:%M} UTC"
        return found[3] or names.get(found[2]) or f"{found[1][0]}{found[2]}"

    return _MARKUP.sub(words, text)
