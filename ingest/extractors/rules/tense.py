"""When a clause holds, from its tense and its dates."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise

from hitherto.graph.records import Precision
from hitherto.ingest.extractors.rules.verbalise import date_words
from hitherto.models.judge.inputs import Kind
from hitherto.text.dates import DateSpan, find_dates
from hitherto.text.english.clauses import Clause
from hitherto.text.english.tokens import Token, spell

_RECENT = timedelta(days=62)
_STATIVE = {"be", "live", "work", "have", "own", "drive", "study", "rent", "serve", "use"}
_YEAR = re.compile(r"\d{4}|\b(?:ago|back|last)\b")
_MONTH = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class When:
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    precision: Precision = "said"
    current: bool = False
    lasts: bool = True  # false for an event
    last_period: Precision | None = None


def settle_dates(clause: Clause, said: datetime) -> None:
    """Look ahead where the clause does, and turn a date that is the clause's point into a plain value."""
    tokens = clause.tokens
    if _join_period(clause, said):
        return
    for place, token in enumerate(tokens):
        if token.date is None:
            continue
        if token.word.startswith("for ") and token.date.role == "since" and not _goes_on(clause):
            token.tag, token.date = "adverb", None  # how long it goes on, but not when
            continue
        is_value = _is_value(clause, token, tokens[place - 1] if place else None)
        ahead = is_value or _looks_ahead(clause, token, tokens[:place])
        if ahead and (found := find_dates(token.text, said, future=True)):
            token.date = found[0]
        elif _is_coming(clause, token, tokens[:place], said):
            token.date = find_dates(token.text, said, future=True)[0]
        # Which year "on 3 May" means is a guess, unless the tense tells.
        yearless = _MONTH.search(token.text) and not _YEAR.search(token.text)
        unsure = ahead and yearless and token.date.earliest - said > timedelta(days=240)
        if is_value:
            token.text = (
                token.text if unsure or "birthday" in clause.wording else date_words(token, tokens[place - 1])
            )
            token.tag, token.date = "number", None
        elif unsure:
            token.date = None


def _join_period(clause: Clause, said: datetime) -> bool:
    """Make one date of a start and its end, or its length: "for a week starting Monday"."""
    dated = [token for token in clause.tokens if token.date]
    starts = [t for t in dated if t.word.startswith(("from ", "starting ", "beginning "))]
    if len(dated) != 2 or len(starts) != 1 or (clause.verb and clause.verb.tense == "past"):
        return False
    start, end = starts[0], next(token for token in dated if token is not starts[0])
    first, last = (next(iter(find_dates(t.text, said, future=True)), None) for t in (start, end))
    if first is None or last is None or end.date is None or first.earliest - said > _RECENT:
        return False
    if end.word.startswith("for ") and end.date.role == "since":
        until = first.earliest + (said - end.date.earliest)
    elif last.role == "until" and last.latest > first.earliest:
        until = last.latest
    else:
        return False
    start.date = replace(first, latest=until, role="during")
    end.tag, end.date = "adverb", None
    return True


def _goes_on(clause: Clause) -> bool:
    """ "I have had it for two years" reaches up to now. "I am borrowing it for two days" does not."""
    verb = clause.verb
    perfect = verb is not None and (verb.perfect or verb.tokens[0].word == "been")
    return perfect or ("now" in clause.wording and (verb is None or verb.tense == "present"))


def share_dates(clauses: list[Clause], said: datetime) -> None:
    """Date a clause by its neighbour: "I've been vegan since I left in 2019"."""
    for first, second in pairwise(clauses):
        if first.sentence is not second.sentence or not (first.verb and second.verb):
            continue
        before, after = first_date(first), first_date(second)
        if "since" in second.link_words and first.verb.perfect and after and not before:
            first.rest.append(Token("since", tag="date", date=replace(after, role="since")))
        elif "since" in second.link_words and spell(first.subject) == "it" and not after:
            spans = find_dates(f"{spell(first.rest)} ago", said)[:1]
            second.rest += [Token("then", tag="date", date=span) for span in spans]
        elif "when" in first.link_words and before and not after and second.verb.tense == "past":
            second.rest.append(Token("then", tag="date", date=before))


def _is_coming(clause: Clause, token: Token, before: list[Token], said: datetime) -> bool:
    """As in "I was invited to speak on 25 March", said a week before: not nearly a year after."""
    if token.date is None or said - token.date.earliest < timedelta(days=270) or _YEAR.search(token.text):
        return False
    if token.date.precision != "day" or not _MONTH.search(token.text) or token.word.startswith("since"):
        return False
    arranged = token.word.startswith(("starting", "effective", "beginning", "by ", "for "))
    arranged = (
        arranged or any(t.tag == "to" and t in clause.rest for t in before) or bool(clause.verb_is("arrange"))
    )
    return arranged and bool(find_dates(token.text, said, future=True))


def _is_value(clause: Clause, token: Token, previous: Token | None) -> bool:
    verb = clause.verb
    if verb is None or previous is None or token.date is None or token not in clause.rest:
        return False
    if previous.word == "of":
        return True
    if clause.verb_is("change") or clause.verb_is("arrange"):
        return previous.word in {"to", "for"} or (token.date.role == "until" and verb.done)
    follows_be = (
        verb.lemma == "be"
        and verb.tense != "past"
        and all(t.tag == "adverb" or t.word == "due" for t in clause.rest[: clause.rest.index(token)])
    )
    return follows_be and token.date.role == "at" and not (clause.actor and clause.actor.pronoun)


def _looks_ahead(clause: Clause, token: Token, before: list[Token]) -> bool:
    verb, span = clause.verb, token.date
    if verb is None or span is None:
        return False
    if token.word.startswith("by ") and any(t.tag == "to" for t in before):
        return True
    if verb.tense != "present" or verb.perfect:
        return verb.tense == "future"
    backward = token.word.startswith(("since", "ever since", "for ", "as of", "back "))
    return not backward and not any(t.form == "past" for t in before)


def borrow_date(passage: list[Clause]) -> None:
    """Date a state by the clause that announces it: "Switched in May. On Pro now"."""
    dated = [clause for clause in passage if clause.real and first_date(clause)]
    if len(dated) != 1 or (span := first_date(dated[0])) is None:
        return
    announces = dated[0].verb is None or dated[0].verb_is("change")
    for clause in passage[passage.index(dated[0]) + 1 :][:1]:
        own = clause.actor is not None and clause.actor.pronoun in {"i", "we"}
        if announces and own and "now" in clause.wording and span.role in {"at", "since"}:
            clause.rest.append(Token("since", tag="date", date=replace(span, role="since")))


def first_date(clause: Clause) -> DateSpan | None:
    return next((token.date for token in clause.tokens if token.date), None)


def tensed_kind(clause: Clause, kind: Kind, said: datetime) -> Kind:
    """A change that has been made is no plan, and neither is an undated "we are on the Pro plan"."""
    span, verb = first_date(clause), clause.verb
    if kind != "plan" or verb is None:
        return kind
    made = verb.done and clause.verb_is("change") and span is not None and span.earliest <= said
    is_so = verb.lemma == "be" and verb.tense == "present" and spell(clause.subject).lower() in {"i", "we"}
    return "state" if made or (is_so and span is None) else kind


def when(clause: Clause | None, kind: Kind, said: datetime) -> When:
    """When a claim of this kind holds, by the date in this clause."""
    span = first_date(clause) if clause else None
    lasts = kind in {"state", "plan"}
    if clause is None or span is None:
        return When(current=kind == "state", lasts=lasts)
    long = span.latest - span.earliest > 3 * _RECENT  # a post or a home, where a shorter time is a trip
    held = kind == "past" or long or span.latest > said or (clause.verb and clause.verb.lemma in _STATIVE)
    if span.role == "during" and held:
        # A coming trip is worth knowing before it begins. A coming post is not held until it does.
        trip = kind == "plan" and span.earliest > said and span.latest - span.earliest < _RECENT
        return When() if trip else _throughout(span)
    if kind == "past" and span.role == "at" and span.precision == "year" and span.latest <= said:
        return _throughout(span)  # "back in 2022 I lived in York"
    if span.role == "until":
        return _until(span, kind, said)
    if span.earliest > said:
        begins = span.role == "since" or (clause.verb_is("change") and clause.after("to", "at", "into", ""))
        return When(span.earliest, precision=span.precision) if begins and lasts else When()
    if not lasts:
        return When(span.earliest, precision=span.precision, lasts=False)
    return _since(clause, span, said) if kind == "state" else When()


def _throughout(span: DateSpan) -> When:
    return When(span.earliest, span.latest, span.precision, last_period=span.precision)


def _until(span: DateSpan, kind: Kind, said: datetime) -> When:
    if span.latest > said:
        lasts = kind in {"state", "plan"}
        return When(valid_to=span.latest, last_period=span.precision) if lasts else When(lasts=False)
    if kind == "past":  # with no start, it covers no time and only marks the end
        return When(span.latest, span.latest, span.precision, last_period=span.precision)
    # "I left before Christmas": by then at the latest.
    return When(span.earliest, precision=span.precision, lasts=kind != "event")


def _since(clause: Clause, span: DateSpan, said: datetime) -> When:
    """The start of a state whose date has begun."""
    changed = clause.verb is None or clause.verb.done
    # "This month" began before the change did, and perhaps before we last heard otherwise.
    vague = said < span.latest and span.precision not in {"day", "moment"}
    if span.role != "since" and (vague or not changed):
        return When(current=True)
    current = span.role == "since" or said - span.earliest < _RECENT
    return When(span.earliest, precision=span.precision, current=current)
