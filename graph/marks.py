"""Marks: the tentative links that show a fact as possibly outdated."""

from collections.abc import Iterable
from datetime import datetime

from hitherto.graph.records import Claim, Fact
from hitherto.graph.stores.base import Reader


def read_marks(reader: Reader, facts: Iterable[Fact], time: datetime) -> dict[str, list[Claim]]:
    """By id of each fact that is possibly outdated at this time: its links so far, earliest first."""
    marked = [fact for fact in facts if fact.is_doubted_at(time)]
    if not marked:
        return {}
    links = reader.by_id(Claim, (id for fact in marked for id in fact.doubted_by))
    return {
        fact.id: [links[id] for id in fact.doubted_by if id in links and links[id].valid_from <= time]
        for fact in marked
    }
