"""A claim in the speaker's own words, for a sentence that the grammar cannot safely reword."""

import re
from collections.abc import Sequence

from hitherto.graph.records import Episode
from hitherto.graph.relations import OWN_WORDS
from hitherto.ingest.extractors.base import EntityRef, ExtractedClaim
from hitherto.ingest.extractors.rules.coreference import CoreferenceState, entity
from hitherto.ingest.extractors.rules.tense import first_date, when
from hitherto.models.judge.inputs import Kind
from hitherto.text.dates import find_dates, in_words
from hitherto.text.english.clauses import Clause, clause_texts
from hitherto.text.english.tokens import spell

_POINTING = {"he", "she", "him", "her", "his", "it", "its", "they", "them", "their", "this", "that", "there"}
_MAX_MENTIONS = 8
_LONG_WORDS = 20
_DANGLING_LINK = re.compile(r"^(?:\W|(?:and|but|so)\b)*(?=[\w$£€#\"'“(])|[\s,;:—–-]+$", re.IGNORECASE)


def own_words(
    kept: Sequence[Clause],
    sentence: Sequence[Clause],
    kind: Kind,
    subject: EntityRef,
    names: CoreferenceState,
    episode: Episode,
) -> ExtractedClaim:
    """`kept` is the whole sentence, or a run of its clauses."""
    quote = kept[0].sentence.text
    if len(kept) < len(sentence):
        texts = dict(zip(sentence, clause_texts(sentence), strict=True))
        quote = _DANGLING_LINK.sub("", "".join(texts[clause] for clause in kept))
    dated = [clause for clause in kept if first_date(clause)]
    # With two dates, or one in a clause about something else, it is unclear which is the time of the whole.
    verbal = [clause for clause in kept if clause.verb]
    main = [kept[0], *verbal[:1], *[clause for clause in verbal if clause.real][:1]]
    leads = len(dated) == 1 and (dated[0] in main or spell(dated[0].subject).lower() in {"it", "i", "we"})
    time = when(dated[0] if leads else None, kind, episode.local_time)
    named = [entity(t.text) for clause in kept for t in clause.tokens if t.tag == "name" and t.text.strip()]
    return ExtractedClaim(
        episode=episode.id,
        subject=subject,
        relation=OWN_WORDS,
        object=" ".join(quote.split()),
        text=_attributed(" ".join(quote.split()), subject, names, episode),
        quote=quote,
        cardinality="many" if time.lasts else "event",
        valid_from=time.valid_from,
        valid_to=time.valid_to,
        precision=time.precision,
        last_period=time.last_period,
        current=time.current,
        planned=kind == "plan",
        mentions=tuple({name.text: name for name in named if name.text != subject.text}.values())[
            :_MAX_MENTIONS
        ],
    )


def statements(kept: list[Clause], topics: dict[Clause, EntityRef]) -> list[list[Clause]]:
    """Cut a run of clauses where it turns to someone else, or to another point of a long sentence.

    Each part can then be about its own subject, and end without the others.
    """
    if not kept:
        return []
    is_long = len(kept[0].sentence.text.split()) > _LONG_WORDS
    found = [[kept[0]]]
    for clause in kept[1:]:
        told = [
            each for each in found[-1] if each.real and (each.subject or topics[each] != topics[found[-1][0]])
        ]
        own_start = clause.real and clause.is_independent and bool(clause.subject and clause.subject[0].end)
        turns = bool(told) and topics[clause] != topics[told[-1]] and _is_someone(clause)
        goes_on = clause.wording & _POINTING or not clause.is_particular
        apart = is_long and not goes_on and any(each.is_particular for each in told)
        if own_start and (turns or apart) and clause.subject != found[-1][-1].subject:
            found.append([])
        found[-1].append(clause)
    return found


def _is_someone(clause: Clause) -> bool:
    return clause.actor is not None and bool(
        clause.actor.name or clause.actor.owner or clause.actor.pronoun in {"i", "he", "she"}
    )


def excerpt(sentence: list[Clause], wanted: list[Clause]) -> list[Clause]:
    """The wanted clauses, if they are one run that means the same without the rest of the sentence."""
    start, stop = sentence.index(wanted[0]), sentence.index(wanted[-1]) + 1
    first = wanted[0]
    alone = (
        any(clause.verb for clause in wanted)
        and first.is_independent
        and (not start or bool(first.subject and first.subject[0].end))
    )
    alone = alone and all(clause.is_independent for clause in sentence[stop : stop + 1])
    alone = alone and not (start and any(clause.wording & _POINTING for clause in wanted))
    return wanted if alone and sentence[start:stop] == wanted and first.real else []


def without_trailing_question(sentence: list[Clause], last_asserted: Clause) -> list[Clause]:
    """Drop a closing question, if it names nothing that could be part of the fact."""
    kept = len(sentence)
    for place in reversed(range(sentence.index(last_asserted) + 1, len(sentence))):
        clause = sentence[place]
        if clause.is_particular:
            break
        if (
            not clause.real
            and clause.is_independent
            and "," in clause.link_words
            and sentence[place - 1].real
        ):
            kept = place
    return sentence[:kept] if sentence[0].sentence.text.endswith("?") else sentence


def _attributed(text: str, subject: EntityRef, names: CoreferenceState, episode: Episode) -> str:
    """Words such as "yesterday" are left as they are, so the day on which they were said goes with them."""
    day = in_words(episode.at, "day", episode.utc_offset) if find_dates(text, episode.local_time) else ""
    if not names.in_chat:
        topic = names.topic.text if names.topic and names.topic.text not in text else ""
        label = ", ".join(filter(None, [topic, day and f"{'as of' if topic else 'As of'} {day}"]))
        return f"{label}: {text}" if label else text
    unnamed = subject != names.speaker and subject.type == "person" and subject.text not in text
    about = f" of {subject.text}" if unnamed else ""
    return f'{names.speaker.text} said{about}{f" on {day}" if day else ""}: "{text}"'
