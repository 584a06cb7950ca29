"""Links: the ending claims that store a verdict.

A link belongs to the episode of the later words. It names the old fact's subject, relation and object, so the
timeline function needs to know nothing of the judge.
"""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

from hitherto.graph.ids import derive_id
from hitherto.graph.records import Claim, Fact
from hitherto.models.judge.inputs import Verdict
from hitherto.text.dates import find_dates

# Thresholds on the probability that the old fact is outdated. training/README.md says how they were chosen.
LIKELY = 0.4
_SURE, _SURE_OF_FIGURE = 0.7, 0.55
_SURE_IN_LONG_PASSAGE, _LONG_PASSAGE_WORDS = 0.94, 30
# The judge is wrong more often about a long sentence, which says several things and ends as a whole, and
# about a reply to another person, whose words it does not see.
_SURE_IF_RISKY, _LONG_WORDS = 0.985, 20
_NEVER_TRUE = 0.7  # erasing a fact's whole history needs more evidence than ending it
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
TICK = timedelta(microseconds=1)


def link(new: Claim, target: Claim | Fact) -> Claim:
    """An ending, on the word of `new` and from its time, of what `target` asserts."""
    return replace(
        new,
        id=derive_id("link", new.id, target.subject_id, target.relation, target.object_id),
        subject=target.subject,
        subject_id=target.subject_id,
        relation=target.relation,
        object=target.object,
        object_id=target.object_id,
        valid_to=None,
        last_period=new.last_period if new.ends else None,
        cardinality="many",
        ends=True,
        planned=False,
        cue="",
        link_of=new.id,
        mentions=(),
        attributes={},
    )


def outdated(chances: dict[Verdict, float]) -> float:
    return chances["replace"] + chances["end"] + chances["retract"]


def verdict_link(new: Claim, old: Claim, fact: Fact, chances: dict[Verdict, float]) -> Claim | None:
    """The link for the judge's verdict; None if the fact stands. `old` is the latest word for it."""
    if outdated(chances) < LIKELY:
        return None
    found = replace(
        link(new, old),
        verdict="replace" if chances["replace"] > chances["end"] else "end",
        tentative=outdated(chances) < _sure_from(new, old),
    )
    called_off = fact.valid_from > new.said_at
    # What was said on several occasions was no slip of the tongue.
    if called_off or (chances["retract"] >= _NEVER_TRUE and len(fact.episodes) == 1):
        return retraction(found, fact.valid_from)
    found = _timed(found, new, old)
    # The timeline breaks a tie in time by episode id, which need not be the order of arrival.
    if (found.valid_from, found.said_at) == (old.valid_from, old.said_at) and found.episode < old.episode:
        found = replace(found, valid_from=found.valid_from + TICK)
    # After a state that has its own end, the old one may well resume.
    return replace(found, tentative=True) if new.valid_to and new.valid_to > new.said_at else found


def _sure_from(new: Claim, old: Claim) -> float:
    if new.in_reply:
        return _SURE_IF_RISKY
    if len(old.quote.split()) > _LONG_WORDS:
        return _SURE_IN_LONG_PASSAGE if _changes_a_figure(new, old) else _SURE_IF_RISKY
    if len(new.cue.split()) >= _LONG_PASSAGE_WORDS:
        return _SURE_IN_LONG_PASSAGE
    return _SURE_OF_FIGURE if _changes_a_figure(new, old) else _SURE


def _changes_a_figure(new: Claim, old: Claim) -> bool:
    """Whether each has a number that the other lacks. A figure that is given for a past date stays true."""
    if any(span.earliest <= old.said_at for span in find_dates(old.quote, _local(old))):
        return False
    before, after = _figures(old.quote, _local(old)), _figures(new.cue or new.quote, _local(new))
    return bool(before - after and after - before)


def _figures(text: str, said: datetime) -> set[str]:
    """Its numbers, but for those of dates."""
    dates = find_dates(text, said)
    found = (m for m in _NUMBER.finditer(text) if not any(d.start <= m.start() < d.end for d in dates))
    return {number[0].replace(",", "") for number in found}


def retraction(link: Claim, since: datetime) -> Claim:
    return replace(
        link, verdict="retract", valid_from=since, precision="said", last_period=None, current=False
    )


def at_own_end(link: Claim, new: Claim) -> Claim:
    """The link from the end of `new`, as in "I worked there until May"."""
    end = new.valid_to or new.valid_from
    return replace(link, valid_from=end, precision="moment", last_period=new.last_period, current=False)


def _timed(link: Claim, new: Claim, old: Claim) -> Claim:
    """Give the link the time at which the old fact stopped."""
    now = replace(link, valid_from=new.said_at, precision="said", last_period=None, current=False)
    if new.planned and new.valid_from <= new.said_at and not _is_scheduled(old):
        # A plan to change something ends it when the plan is due, and with no date it may come to nothing.
        due = [
            span for span in find_dates(new.quote, _local(new), future=True) if span.earliest > new.said_at
        ]
        if len(due) != 1:
            return replace(now, tentative=True)
        return replace(now, valid_from=due[0].earliest.astimezone(UTC), precision=due[0].precision)
    if new.valid_to is not None and old.valid_from < new.valid_to <= new.said_at:
        return at_own_end(link, new)
    if new.valid_from > old.valid_from or new.current:
        return link
    # The new words are dated before the old fact began. An event's date is often loose ("I quit this year").
    # A state from back then may just as well be the one that gave way.
    return replace(now, tentative=link.tentative or new.cardinality != "event")


def _is_scheduled(old: Claim) -> bool:
    """Whether the old fact is itself a plan or a date, which a new plan replaces at once."""
    return old.planned or bool(find_dates(old.quote, _local(old), future=True) and old.precision == "said")


def _local(claim: Claim) -> datetime:
    return claim.said_at.astimezone(timezone(timedelta(seconds=claim.utc_offset)))
