"""The warning beside a fact whose relation is marked volatile, such as a balance or a stock level."""

from datetime import timedelta

from hitherto.graph.records import Claim, Fact
from hitherto.graph.rows import from_micros
from hitherto.retrieval.cache import View
from hitherto.retrieval.query import Query

_UNITS = {"day": timedelta(days=1), "hour": timedelta(hours=1), "minute": timedelta(minutes=1)}
_LATEST = 20  # a reading that is polled and never changes has a claim for each poll


def live_note(view: View, fact: Fact, query: Query) -> str:
    """What to append to the fact's line; nothing unless its relation is volatile."""
    if not view.rules().is_volatile(fact.relation) or not fact.holds_at(query.as_of):
        return ""
    claims = fact.claims if query.request.as_of else fact.claims[-_LATEST:]
    times = [from_micros(time) for (time,) in view.reader.rows(Claim, ["valid_from"], id=claims)]
    age = query.as_of - max((time for time in times if time <= query.as_of), default=fact.valid_from)
    return f" [{_in_words(age)} old and changes often: check the live source]"


def _in_words(age: timedelta) -> str:
    for unit, length in _UNITS.items():
        if count := age // length:
            return f"{count} {unit}{'' if count == 1 else 's'}"
    return "under a minute"
