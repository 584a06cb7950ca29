"""A JSON episode as readable lines, one for each record. Search and the context block see only these."""

from hitherto.graph.records import Episode
from hitherto.ingest.mappings.apply import MappedRecord, RecordRef, map_episode
from hitherto.ingest.mappings.library import Mappings
from hitherto.text.clean import clean
from hitherto.text.dates import in_words
from hitherto.text.records import record_line

_MAX_TEXT_LENGTH = 2000  # of one field, such as the description of an issue
_MAX_UNMAPPED_LENGTH = 300  # of a payload that its mapping ignores


def episode_lines(episode: Episode, mappings: Mappings) -> list[str]:
    lines, payloads = [], map_episode(episode, mappings)
    if not any(isinstance(payload.value, dict) for payload in payloads):  # a plain value, or a list of them
        return [record_line([payload.value for payload in payloads]) if payloads else episode.content]
    for payload in payloads:
        wanted = [record for record in payload.records if record.action != "ignore"]
        if wanted:
            lines.append(". ".join(_line(record, episode) for record in wanted))
        else:
            line = record_line(payload.value, episode.utc_offset)
            lines.append(_cut(line, _MAX_UNMAPPED_LENGTH) if payload.mapping else line)
    return [str(clean(line)) for line in lines if line]


def _line(record: MappedRecord, episode: Episode) -> str:
    title, offset = record.ref.title(record.ref.name), episode.utc_offset
    if owner := record.owner:
        title += f" for {_shown(owner)}"
    day = in_words(record.time or episode.at, "day", offset)
    event = f"{record.event} by {record.actor}" if record.event and record.actor else record.event
    if day != in_words(episode.at, "day", offset):  # the block shows the episode's own day anyway
        event = f"{event} on {day}".strip()
    fields = [each for each in record.stated if each.values and each.label != record.rule.belongs_to]
    # Long text goes last, so that the short fields stay in the first chunk.
    fields.sort(key=lambda each: each.rule.type == "text")
    shown = {each.label: ", ".join(map(_shown, each.values)) for each in fields}
    pieces = [f"{label}: {value}" for label, value in shown.items() if value != record.ref.name]
    head = f"{title}: {event}" if event else title
    return " ".join("; ".join([head, *pieces]).split()).removesuffix(".")


def _shown(value: str | RecordRef) -> str:
    if isinstance(value, str):
        return _cut(value, _MAX_TEXT_LENGTH)
    return value.name or (value.key if value.id.isdigit() else value.id)


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rsplit(' ', 1)[0]}…"
