"""Tells which messages of a batch are stored already, and which thread a batch continues.

A chat app sends its whole history with each turn, or a window of it, and may edit or regenerate a turn.
Other callers send only what is new, in which the same words can come twice. Only the words tell these apart.
"""

import zlib
from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import pairwise, takewhile

from hitherto.graph.records import Episode, Job, Thread
from hitherto.graph.stores.base import Between, Reader
from hitherto.ingest.pipeline.own_words import own_words

_PREFIX = "auto-"  # of the threads that nobody named
_LATEST_EPISODES, _THREADS_THAT_OPEN_ALIKE = 50, 10
# After this long, the same opening message starts a new conversation instead of retrying the last.
_RETRY_TIME = timedelta(minutes=10)

_Key = tuple[str, Hashable]  # the role, and the rest of what makes two messages the same


@dataclass
class Overlap:
    """What a thread has of a batch. Messages go by the ids that they have in the batch."""

    thread: str
    stored: dict[str, str] = field(default_factory=dict)  # the id of the episode that each one repeats
    deleted: set[str] = field(default_factory=set)  # those that the thread once had


def find_overlap(reader: Reader, thread: str, batch: Sequence[Episode]) -> Overlap:
    if len(batch) < 2:
        return Overlap(thread)
    return _overlap(thread, _latest(reader, thread, batch), batch)


def find_thread_of(reader: Reader, batch: Sequence[Episode], unused_id: str) -> Overlap:
    """The overlap with the unnamed thread that the batch continues, or else with a new one."""
    spoken = _spoken(batch)
    # Threads that open alike sort together. The checksum is too short to give the words away.
    opening = f"{_PREFIX}{zlib.crc32(spoken[0].content.strip().encode()) % 2**16 if spoken else 0:04x}-"
    recent = _recent_threads(reader)
    if _user_turns(spoken) == 1 and spoken[0].role == "user":
        # Other conversations may have spoken while a tool ran.
        in_loop = any(message.role == "tool" for message in spoken)
        threads = [thread for thread in recent if thread.startswith(opening)] if in_loop else recent[:1]
        found = next(filter(None, (_retried(reader, thread, batch) for thread in threads)), None)
    else:
        alike = reader.find(
            Thread, "-updated_at", _THREADS_THAT_OPEN_ALIKE, id=Between(opening, opening + "~")
        )
        found = _closest(reader, list(dict.fromkeys([*recent, *(thread.id for thread in alike)])), batch)
    return found or Overlap(opening + unused_id)


def _retried(reader: Reader, thread: str, batch: Sequence[Episode]) -> Overlap | None:
    """Many conversations open alike, so a first turn joins only a thread that has just had the same."""
    stored = _latest(reader, thread, batch)
    spoken = _spoken(stored)
    if _user_turns(spoken) != 1 or batch[0].recorded_at - stored[-1].recorded_at > _RETRY_TIME:
        return None
    found = _overlap(thread, stored, batch, surely_resent=True)
    return found if _spoken(batch)[0].id in found.stored else None


def _closest(reader: Reader, threads: list[str], batch: Sequence[Episode]) -> Overlap | None:
    """The thread that has most of the batch, and then least else. One shared "Thanks" is not enough."""
    best, best_rank, spoken = None, (0, 0), _spoken(batch)
    for thread in threads:
        stored = _latest(reader, thread, batch)
        found, length = _overlap(thread, stored, batch), len(_spoken(stored))
        shared = sum(message.id in found.stored for message in spoken)
        if 2 * shared >= min(length, len(spoken)) and (shared, -length) > best_rank:
            best, best_rank = found, (shared, -length)
    return best


def _recent_threads(reader: Reader) -> list[str]:
    """The unnamed threads of the latest episodes, latest first."""
    ids = [id for (id,) in reader.rows(Job, ["id"], "-sequence", _LATEST_EPISODES)]
    threads = dict.fromkeys(thread for (thread,) in reader.rows(Episode, ["thread"], "-sequence", id=ids))
    return [thread for thread in threads if thread.startswith(_PREFIX)]


def _latest(reader: Reader, thread: str, batch: Sequence[Episode]) -> list[Episode]:
    """As much of a thread as the batch could repeat, allowing for turns that were edited away."""
    return reader.find(Episode, "-sequence", 100 + 3 * len(batch), thread=thread)[::-1]


def _overlap(
    thread: str, stored: Sequence[Episode], batch: Sequence[Episode], surely_resent: bool = False
) -> Overlap:
    found = Overlap(thread)
    # A system prompt is sent again with each turn, whether or not the rest is.
    prompts = {e.content: e.id for e in stored if e.role == "system"}
    found.stored = {e.id: prompts[e.content] for e in batch if e.role == "system" and e.content in prompts}
    old, new = _spoken(stored), _spoken(batch)
    dated = all(message.at != message.recorded_at for message in new)
    old_keys, new_keys = ([_key(message, dated) for message in side] for side in (old, new))
    loop = _tool_loop(old_keys, new_keys)
    anchor = loop or _anchor(old_keys, new_keys)
    if surely_resent or loop or _is_resent(old_keys, new_keys, anchor is not None):
        places = _places(old_keys, new_keys, anchor or (0, 0))
        found.stored |= {new[n].id: old[place].id for n, place in places.items()}
        found.deleted = {new[n].id for n in _deleted(places)}
    return found


def _is_resent(old: list[_Key], new: list[_Key], shares_a_pair: bool) -> bool:
    start = _common(old, new)
    if start >= 2 or 0 < start == len(old) < len(new):
        return True
    # A single exchange, such as "yes" and "Done.", may well be said again.
    has_history = len(new) > 2 and any(role == "user" for role, _ in new[1:])
    return has_history and (shares_a_pair or start > 0)


def _tool_loop(old: list[_Key], new: list[_Key]) -> tuple[int, int] | None:
    """The anchor, if `new` is the end of `old` and then a tool's result."""
    results = (n for n in reversed(range(1, len(new))) if new[n][0] == "tool")
    return next(((0, len(old) - n) for n in results if old[-n:] == new[:n]), None)


def _anchor(old: list[_Key], new: list[_Key]) -> tuple[int, int] | None:
    """Where two messages in a row are first the same: the place in `new`, and the best one in `old`."""
    pairs = defaultdict(list)
    for place, pair in enumerate(pairwise(old)):
        pairs[pair].append(place)
    for n, pair in enumerate(pairwise(new)):
        if pair in pairs:
            return n, max(pairs[pair], key=lambda at: (_common(old[at:], new[n:]), at == 0, at))
    return None


def _places(old: list[_Key], new: list[_Key], anchor: tuple[int, int]) -> dict[int, int]:
    """For each message that is stored, its place in `old`.

    Order is ignored, since an edit is stored after the turns that follow it. But what comes before the anchor
    is kept apart, so that a new "yes" is not taken for one that has left the caller's window.
    """
    places: dict[int, int] = {}
    unused: dict[_Key, deque[int]] = defaultdict(deque)
    for place in range(anchor[1], len(old)):
        unused[old[place]].append(place)
    for n in range(anchor[0], len(new)):
        if unused[new[n]]:
            places[n] = unused[new[n]].popleft()
    for place in range(anchor[1]):
        unused[old[place]].append(place)
    for n in reversed(range(anchor[0])):
        if unused[new[n]]:
            places[n] = unused[new[n]].pop()
    return places


def _deleted(places: dict[int, int]) -> list[int]:
    """Messages whose neighbours are stored with nothing between them. An edited one would have left its
    earlier form there, so these were deleted or have expired, and must not come back."""
    steps = pairwise([(-1, -1), *sorted(places.items())])
    return [n for (a, place), (b, next) in steps if next == place + 1 for n in range(a + 1, b)]


def _key(message: Episode, dated: bool) -> _Key:
    words = own_words(replace(message, kind="text")).content.strip()
    return message.role, (message.speaker, words, message.at if dated else None)


def _common(first: list[_Key], second: list[_Key]) -> int:
    return sum(takewhile(bool, (a == b for a, b in zip(first, second, strict=False))))


def _spoken(messages: Sequence[Episode]) -> list[Episode]:
    return [message for message in messages if message.role != "system"]


def _user_turns(messages: Sequence[Episode]) -> int:
    """Several messages in a row from the user are one turn."""
    roles = ["", *(message.role for message in messages)]
    return sum(before != role == "user" for before, role in pairwise(roles))
