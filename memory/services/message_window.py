"""A thread's recent messages under a token budget, with the older ones folded into a summary.

Nothing is stored: folding is replayed from the thread's start. So every replica gives the same window, it
changes only at its end between folds (which suits prompt caches), and a deleted message leaves it at once.
A process remembers where each window began, and replays from there unless a message has changed or gone.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate

from pydantic import BaseModel, Field

from hitherto.graph import summaries
from hitherto.graph.records import Episode, FeedEntry, SummaryRecord
from hitherto.graph.stores.base import FEED_LENGTH, Between, GraphInfo, Reader
from hitherto.models.llm import estimate_tokens
from hitherto.recent_values import RecentValues
from hitherto.retrieval.context.render import escape_line
from hitherto.schemas import responses
from hitherto.schemas.validation import Input
from hitherto.services.memory_blocks import Block, read_blocks
from hitherto.services.queries import show_episodes
from hitherto.text.context_block import TAG

# Shares of the budget. A fold leaves it half empty, so that folds are rare.
_WARN, _SUMMARY, _KEPT = 0.7, 0.2, 0.3
_FRAMING = 4  # tokens that a chat template spends on a message
_TOPICS_AT_ONCE = 16
_WARNING = "The oldest messages will soon be folded into a summary. Save what must stay in view to a block."

_Sentences = list[summaries.SourcedSentence]


class WindowOptions(Input):
    max_tokens: int = Field(4000, ge=100, le=10_000_000, description="For the messages and the summary.")


class Window(BaseModel):
    text: str = Field(description="The blocks, the summary and any warning, for the system prompt.")
    messages: list[responses.Episode] = Field(description="Those in view, oldest first.")
    blocks: list[Block]
    summary: str = Field(description="Of the folded messages, a line for each topic.")
    folded: int = Field(description="How many messages are out of view. Search still finds them.")
    tokens: int = Field(description="An estimate for the messages, plus the share set aside for a summary.")
    warning: bool = Field(description="70% of the budget is used.")


@dataclass(frozen=True)
class _Start:
    """Where a window began at one version of its graph. New messages can only move that forward."""

    seen: GraphInfo
    folded: int = 0
    last_folded: int = 0  # this and `latest` are sequence numbers
    latest: int = 0


def read_window(
    reader: Reader, thread: str, budget: int, now: datetime, starts: RecentValues[_Start]
) -> Window:
    start = starts.get(key := (reader.graph.id, thread, budget))
    if start is None or not _has_only_grown(reader, start):
        start = _Start(reader.graph)
    after = Between(start.last_folded + 1) if start.folded else Between()
    rows = reader.rows(Episode, ["id", "sequence", "content"], "sequence", thread=thread, sequence=after)
    sizes = [estimate_tokens(content) + _FRAMING for *_, content in rows]
    more, tokens = _fold(sizes, budget, has_folded=start.folded > 0)
    in_view = reader.find(Episode, "sequence", id=[id for id, *_ in rows[more:]])
    folded, summary = start.folded + more, ""
    if folded:
        last_folded = rows[more - 1][1] if more else start.last_folded
        starts.put(key, _Start(reader.graph, folded, last_folded, rows[-1][1] if rows else start.latest))
        room, shown = int(_SUMMARY * budget), {episode.id for episode in in_view}
        summary = _summary(_told(_topics_until(reader, thread, last_folded), shown, room, now), room)
    blocks, warning = read_blocks(reader), tokens >= _WARN * budget
    lines = list(_lines(blocks, summary, warning))
    return Window(
        text="\n".join([f"<{TAG}>", *lines, f"</{TAG}>"]) if lines else "",
        messages=show_episodes(reader, in_view),
        blocks=blocks,
        summary=summary,
        folded=folded,
        tokens=tokens,
        warning=warning,
    )


def _has_only_grown(reader: Reader, start: _Start) -> bool:
    """Whether every change to an episode since then has added one."""
    seen, graph = start.seen, reader.graph
    if seen.epoch != graph.epoch or not 0 <= graph.revision - seen.revision < FEED_LENGTH:
        return False
    # Not `changes_since`, in which an id that was deleted and then used again would pass for a new one.
    changes = reader.find(FeedEntry, revision=Between(seen.revision + 1, graph.revision))
    ids = [id for change in changes for id in change.touched.get(Episode.stored_as, ())]
    return reader.count(Episode, id=set(ids), sequence=Between(start.latest + 1)) == len(ids)


def _fold(sizes: Sequence[int], budget: int, has_folded: bool = False) -> tuple[int, int]:
    """How many messages are folded once all have arrived, and how much of the budget is then used."""
    kept: deque[int] = deque()
    total, reserved = 0, int(_SUMMARY * budget) if has_folded else 0
    for size in sizes:
        kept.append(size)
        total += size
        if reserved + total >= budget:
            reserved = int(_SUMMARY * budget)
            # Keep the newest message if it fits at all, since it is the one to answer.
            while total > (_KEPT * budget if len(kept) > 1 else budget - reserved):
                total -= kept.popleft()
    return len(sizes) - len(kept), reserved + total


def _topics_until(reader: Reader, thread: str, sequence: int) -> Iterator[SummaryRecord]:
    """Those that begin by then, newest first."""
    where, before = {"kind": "topic", "subject": thread, "first": Between(high=sequence)}, None
    while page := reader.find(SummaryRecord, "-last", _TOPICS_AT_ONCE, last=Between(high=before), **where):
        yield from page
        before = page[-1].last - 1


def _told(topics: Iterable[SummaryRecord], in_view: set[str], room: int, now: datetime) -> list[_Sentences]:
    """What each topic tells that is out of view, until the titles alone would fill the room."""
    told = []
    for topic in topics:
        visible = summaries.visible_sentences(topic, now)
        sentences = [s for s in visible if s.label == "title" or in_view.isdisjoint(s.episodes)]
        if summaries.body_of(sentences):
            told.append(sentences)
            if (room := room - max(_title_cost(sentences), 1)) < 0:
                break
    return told


def _summary(newest_first: list[_Sentences], room: int) -> str:
    """When room runs out, the oldest topics are first cut to their titles, and then dropped."""
    titles = list(map(_title_cost, newest_first))
    # Up to half the room is held for the titles of older topics, so that the newest cannot crowd them out.
    held = max((total for total in accumulate(titles[1:]) if total <= room / 2), default=0)
    lines = []
    for sentences, next_title in zip(newest_first, [*titles[1:], 0], strict=False):
        lines.append(line := _shrunk(sentences, room - held))
        room, held = room - _cost(line), max(held - next_title, 0)
    return "\n".join(summaries.text_of(line).strip() for line in reversed(lines) if line)


def _shrunk(sentences: _Sentences, room: int) -> _Sentences:
    """Drop sentences from the end until the rest fit. The title and the outcome are dropped last."""
    kept = list(sentences)
    while _cost(kept) > max(room, 0):
        kept.remove(([s for s in kept if s.label not in ("title", "outcome")] or kept)[-1])
    return kept


def _title_cost(sentences: _Sentences) -> int:
    return _cost([s for s in sentences if s.label == "title"])


def _cost(sentences: _Sentences) -> int:
    return estimate_tokens(summaries.text_of(sentences)) if sentences else 0


def _lines(blocks: list[Block], summary: str, warning: bool) -> Iterator[str]:
    for block in blocks:
        yield "<block>"
        size = f"{len(block.text)} of {block.limit} characters"
        yield f"- {block.name} ({size}) {escape_line(block.description)}".strip()
        yield from (f"  - {escape_line(line)}" for line in block.text.splitlines() if line.strip())
        yield "</block>"
    if summary:
        yield from ["<earlier>", *(f"- {escape_line(line)}" for line in summary.splitlines()), "</earlier>"]
    if warning:
        yield from ["<warning>", f"- {_WARNING}", "</warning>"]
