"""WebVTT and SubRip, as meetings and videos are transcribed. A turn is a speaker's cues in a row."""

import html
import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from hitherto.files.chats.speakers import speaker_of
from hitherto.files.chats.turns import Turn, duration, turn_rows
from hitherto.files.reading import InputFile, Row

_TIME = r"(?:\d{1,3}:)?\d\d?:\d\d?(?:[.,]\d{1,3})?"
_TIMING = re.compile(rf"\s*({_TIME}) *--> *{_TIME}")
_OPENING = re.compile(rf"\s*(?:WEBVTT(?!\S)|(?:\d+[ \t]*\n\s*)?{_TIME} *--> *\d)")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?[ \t]+([^<>]{1,200})>")
_TAG = re.compile(r"</?(?:[cibuv]|lang|ruby|rt|font)(?:[. ][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE)
_NAMED = re.compile(r"([^:：]{1,60})(?::(?: |$)|：)")
_CHANGE = re.compile(r">>+ ?|- ?(?=[^\d\s-])")  # someone else speaks
_SOUND = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|♪.*")
_TURN_LENGTH = 500  # a longer turn is cut at its next full stop, so that each part keeps its own time
_PAUSE = timedelta(minutes=1)


def read_captions(text: str, start: datetime | None, source: InputFile) -> list[Row] | None:
    """None if the text is neither format."""
    if not _OPENING.match(text[:1000]):
        return None
    turns: list[Turn] = []
    last, has_voices, previous = timedelta(), bool(_VOICE.search(text)), None
    for number, offset, lines in _cues(text):
        # A name before a colon holds until the next one. A voice tag holds only in its own cue.
        speaker = turns[-1].speaker if turns and not has_voices else None
        for line in lines:
            named, changed, said = _split(line, has_voices)
            speaker = named or (None if changed else speaker)
            if _SOUND.fullmatch(said):
                source.left_out["sounds"] += 1
            elif said and (offset == last or (speaker, said) != previous):  # rolling captions repeat a line
                if (
                    turns
                    and turns[-1].speaker == speaker
                    and not changed
                    and _goes_on(turns[-1], offset - last)
                ):
                    turns[-1].text += f" {said}"
                else:
                    turns.append(Turn(number, speaker, said, offset=offset))
                last, previous = offset, (speaker, said)
    return turn_rows(turns, start, source)


def _cues(text: str) -> Iterator[tuple[int, timedelta, list[str]]]:
    lines = text.split("\n")
    starts = [(number, found) for number, line in enumerate(lines) if (found := _TIMING.match(line))]
    for (number, timing), end in zip(starts, [*(n for n, _ in starts[1:]), None], strict=False):
        blocks = re.split(r"\n\s*\n", "\n".join(lines[number + 1 : end]).lstrip())
        # The last line is the next cue's name if it touches that cue, and stands alone or is a number.
        if end and lines[end - 1].strip():
            head, _, name = blocks[-1].rpartition("\n")
            blocks[-1] = head if name.strip().isdigit() or not lines[end - 2].strip() else blocks[-1]
        elif end and blocks[1:-1] and blocks[-2].strip().isdigit():
            blocks[-2] = ""
        said = "\n".join(block for block in blocks if not re.match(r"(?:NOTE|STYLE|REGION)\b", block))
        yield number + 1, duration(timing[1]), re.split(r"\n|(?=<v[ .])", said)


def _split(line: str, has_voices: bool) -> tuple[str | None, bool, str]:
    """Who the line says is speaking, whether it says that the speaker changes, and its words."""
    voice = _VOICE.match(line.strip())
    said = html.unescape(_TAG.sub("", line)).strip()
    if change := _CHANGE.match(said):
        said = said[change.end() :]
    if voice:
        return html.unescape(voice[1]).strip(), False, said
    if not has_voices and (named := _NAMED.match(said)) and (speaker := speaker_of(named[1])):
        return speaker[0], False, said[named.end() :].strip()
    return None, bool(change) and not has_voices, said


def _goes_on(turn: Turn, pause: timedelta) -> bool:
    ended = turn.text.endswith((".", "?", "!", "。"))
    return pause <= _PAUSE and len(turn.text) < (_TURN_LENGTH if ended else 3 * _TURN_LENGTH)
