"""Finds the exports of chat apps in a folder or an archive. The rest of an export is about the account."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from hitherto.files.bundles import Bundle
from hitherto.files.chats import discord, slack
from hitherto.files.reading import InputFile, Row

_CONVERSATIONS = re.compile(r"(|.*/)conversations(?:-\d+)?\.json")
_CONVERSATION_KEY = re.compile(rb'"(?:mapping|chat_messages)"')
_BESIDE_CONVERSATIONS = ("chat.html", "user.json", "users.json", "projects.json")
_MESSENGER = re.compile(r"(|.*?/)(?:your_\w+_activity/)?messages/\w+/[^/]+/message_\d+\.json")


@dataclass(frozen=True)
class Export:
    root: str  # its folder, with a final slash, or ""
    chats: set[str]  # the files that are read
    # For an export whose files make sense only together. Otherwise each is read as it would be alone.
    read: Callable[[InputFile], list[Row]] | None = None


def find_exports(bundle: Bundle) -> Iterator[Export]:
    def beside(root: str, names: tuple[str, ...]) -> set[str]:
        return {root + name for name in names if root + name in bundle.paths}

    for root, days in _by_root(bundle, slack.DAY_FILE).items():
        lists = beside(root, (*slack.USER_LISTS, *slack.CHANNEL_LISTS))
        if lists and b'"ts"' in bundle.paths[min(days)]():
            yield Export(root, days | lists, partial(slack.read_export, bundle, root))
    for root, channels in _by_root(bundle, discord.PACKAGE_FILE).items():
        if any(f"{path.rpartition('/')[0]}/channel.json" in bundle.paths for path in channels):
            yield Export(root, channels, partial(discord.read_package, bundle, root))
    for root, files in _by_root(bundle, _CONVERSATIONS).items():  # ChatGPT's or Claude's
        if beside(root, _BESIDE_CONVERSATIONS) and _CONVERSATION_KEY.search(bundle.paths[min(files)]()):
            yield Export(root, files)
    for root, files in _by_root(bundle, _MESSENGER).items():
        yield Export(root, files)


def _by_root(bundle: Bundle, pattern: re.Pattern[str]) -> dict[str, set[str]]:
    roots: dict[str, set[str]] = {}
    for found in filter(None, map(pattern.fullmatch, bundle.paths)):
        roots.setdefault(found[1], set()).add(found[0])
    return roots
