"""One fact, passage or summary as one line of a context block."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta, timezone

from hitherto.graph.records import Chunk, Claim, Fact, SummaryRecord
from hitherto.graph.relations import OWN_WORDS
from hitherto.graph.summaries import SourcedSentence, text_of
from hitherto.text.dates import end_in_words, in_words
from hitherto.text.dates.direction import settled_dates

# Control characters, marks that reverse the direction of text, and the invisible copy of ASCII.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
_OPENING, _CLOSING = re.compile("[<＜﹤]"), re.compile("[>＞﹥]")
_YEAR = re.compile(r"\d{4}")
_MAX_NAME_LENGTH, _MAX_VALUE_LENGTH = 80, 500
_MAX_LATER_WORDS, _MAX_MARKS = 300, 2  # characters of each mark, and how many of the latest are shown


def escape_line(text: str) -> str:
    """On one line and with no angle brackets, so that it cannot begin an item or open or close a section."""
    return " ".join(_CLOSING.sub("›", _OPENING.sub("‹", _INVISIBLE.sub(" ", text))).split())


def fact_line(fact: Fact, time: datetime) -> str:
    text, when = escape_line(fact.text), _when(fact, time)
    repeats = fact.cardinality == "event" and fact.valid_to is None and f" {when}" in text
    repeats |= fact.relation == OWN_WORDS and f" {when.replace('said', 'said on', 1)}: " in text
    return f"- {text}" if repeats else f"- {text} ({when})"


def fact_beside(fact: Fact, previous: Fact, time: datetime) -> str:
    """What to append to a record's line for one more of its fields. Its time is given only if it differs."""
    value = escape_line(fact.object)
    value = value if len(value) <= _MAX_VALUE_LENGTH else f"{value[:_MAX_VALUE_LENGTH]}…"
    field = value if value == fact.relation else f"{escape_line(fact.relation)}: {value}"
    when = _when(fact, time)
    return f"; {field}" if when == _when(previous, time) else f"; {field} ({when})"


def ending_note(words: Claim | None) -> str:
    """What to append to the line of a fact that these words ended, with nothing in its place."""
    return f" [{_saying(words)}]" if words else ""


def doubt_note(marks: Sequence[Claim]) -> str:
    """What to append to the line of a fact with these marks."""
    return f" [possibly outdated{_later_words(marks)}]" if marks else ""


def passage_line(
    chunk: Chunk, time: datetime, unsettled: Iterable[Fact], marks: Mapping[str, Sequence[Claim]]
) -> str:
    """`unsettled` are the facts that it states and that are ended or in doubt. `marks` are by fact id."""
    voice = escape_line(chunk.speaker or chunk.role.title())[:_MAX_NAME_LENGTH]
    source = ", ".join(filter(None, [voice, in_words(chunk.at, "day", chunk.utc_offset)]))
    text, behind = escape_line(chunk.text), []
    inside = [] if chunk.kind == "json" else _dates(text, chunk.at, chunk.utc_offset)
    for fact in unsettled:
        state = "possibly outdated" if fact.is_doubted_at(time) else _how_ended(fact)
        later = _later_words(marks.get(fact.id, ()))
        said = escape_line(fact.object if fact.relation == OWN_WORDS else fact.text)
        if chunk.kind == "json" and (place := _after_value(text, fact)):
            inside.append((place, f"{state}{later}"))
        elif said in text:  # mark it in place, so as not to repeat it
            inside.append((text.index(said) + len(said), f"{state}{later}"))
        else:
            behind.append(f"[{state}: {said.removesuffix('.') if later else said}{later}]")
    if chunk.valid_to and chunk.valid_to <= time:
        behind.append(f"[dropped from its document on {in_words(chunk.valid_to, 'day', chunk.utc_offset)}]")
    return " ".join([f"- {source}:", _with_brackets(text, inside), *behind])


def _after_value(line: str, fact: Fact) -> int:
    """Where the fact's value ends in a record's line, or 0. Several fields may have the same value."""
    value, label = re.escape(escape_line(fact.object).rstrip(".")), fact.relation.rpartition(" ")[2][:4]
    ends = [found.end() for found in re.finditer(rf"(?<![^ (]){value}(?=$|[;,.)]| \()", line)]
    return next((end for end in ends if label in line[:end].rpartition("; ")[2]), ends[0] if ends else 0)


def procedure_line(fact: Fact) -> str:
    return f"- {escape_line(fact.text)}"


def summary_line(summary: SummaryRecord, sentences: Sequence[SourcedSentence], name: str = "") -> str:
    """`name` is the entity's name, for an entity's summary."""
    lead = in_words(summary.began, "day") if summary.kind == "topic" else escape_line(name)[:_MAX_NAME_LENGTH]
    return f"- {lead}: {escape_line(text_of(sentences))}" if lead else f"- {escape_line(text_of(sentences))}"


def _when(fact: Fact, time: datetime) -> str:
    start = in_words(fact.valid_from, fact.precision, fact.utc_offset)
    if fact.planned:
        return _when_planned(fact, start, time)
    if fact.valid_to is None:
        if fact.precision == "said":
            return f"said {start}"
        return start if fact.cardinality == "event" else f"since {start}"
    end = _end(fact)
    if fact.valid_to <= time:
        no_start = fact.never_held and fact.end_inclusive
        return f"ended {end}" if no_start else f"ended {end}; held from {start}"
    return f"from {start} until it ends {_on(fact)} {end}"


def _when_planned(fact: Fact, start: str, time: datetime) -> str:
    plan = f"a plan, said {start}" if fact.precision == "said" else f"planned for {start}"
    if fact.valid_to is None:
        return f"{plan}; not known to have happened"
    end = _end(fact)
    return f"{plan}; ended {end}" if fact.valid_to <= time else f"{plan}; ends {_on(fact)} {end}"


def _how_ended(fact: Fact) -> str:
    if fact.valid_to is None or fact.never_held:
        return "called off" if fact.planned else "not true"
    return f"ended {_end(fact)}"


def _end(fact: Fact) -> str:
    end = fact.local_end
    return end_in_words(end, fact.end_precision, fact.end_inclusive) if end else ""


def _on(fact: Fact) -> str:
    return "on" if fact.end_precision in ("said", "moment", "day") else "in"


def _later_words(marks: Sequence[Claim]) -> str:
    latest = {(link.episode, link.quote): link for link in marks if link.quote}
    return "".join(f"; {_saying(link)}" for link in list(latest.values())[-_MAX_MARKS:])


def _saying(link: Claim) -> str:
    quote = escape_line(link.quote)
    quote = quote if len(quote) <= _MAX_LATER_WORDS else f"{quote[:_MAX_LATER_WORDS].rsplit(' ', 1)[0]}…"
    voice = escape_line(link.speaker)[:_MAX_NAME_LENGTH] or "a later source"
    dated = _with_brackets(quote, _dates(quote, link.said_at, link.utc_offset))
    return f"on {in_words(link.said_at, 'day', link.utc_offset)} {voice} said “{dated}”"


def _dates(text: str, at: datetime, utc_offset: int) -> list[tuple[int, str]]:
    """The date to put after each word such as "yesterday", since a reader would count from today."""
    said = at.astimezone(timezone(timedelta(seconds=utc_offset)))
    return [
        (span.end, in_words(span.earliest, span.precision, utc_offset))
        for span in settled_dates(text, said)
        if not _YEAR.search(text, span.start, span.end) and not span.earliest <= said < span.latest
    ]


def _with_brackets(text: str, notes: list[tuple[int, str]]) -> str:
    """Each note goes at its place in the text."""
    for place, note in sorted(notes, key=lambda note: note[0])[::-1]:
        text = f"{text[:place]} [{note}]{text[place:]}"
    return text
