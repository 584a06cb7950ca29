"""Stores as links the verdicts that an extractor reached itself. No judge reviews them."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from hitherto.graph.ids import derive_id
from hitherto.graph.records import Claim, Fact
from hitherto.graph.stores.base import Reader
from hitherto.graph.timeline.recompute import read_decisions
from hitherto.ingest.extractors.base import ClaimRef, ExtractedVerdict
from hitherto.ingest.invalidation.links import at_own_end, link, retraction
from hitherto.ingest.pipeline.claims import BatchChanges, dependency
from hitherto.ingest.pipeline.graph_view import GraphView


def link_verdicts(view: GraphView, changes: BatchChanges) -> None:
    if changes.verdicts:
        with view.store.read(view.graph.id) as reader:
            _Linker(reader, changes).run()


class _Linker:
    def __init__(self, reader: Reader, changes: BatchChanges) -> None:
        self._reader, self._changes = reader, changes
        self._decisions = read_decisions(reader)
        self._fresh = {(c.episode, c.position): c for c in changes.claims if not c.link_of}
        self._links: dict[str, Claim] = {}

    def run(self) -> None:
        for verdict in sorted(self._changes.verdicts, key=lambda verdict: self._new(verdict).said_at):
            new, old = self._new(verdict), self._old(verdict.old)
            if old and not self._decisions.retraction(new):
                for found in self._links_for(new, old, verdict):
                    self._links[found.id] = found
                    self._changes.dependencies.append(dependency(found, old.episode))
        # A link that is stored already keeps the time at which it was recorded.
        stored = self._reader.find(Claim, id=list(self._links), withdrawn_at=None)
        episodes = {episode for episode, _ in self._fresh}
        kept = {each.id for each in stored if each.episode not in episodes}
        self._changes.claims += [each for each in self._links.values() if each.id not in kept]

    def _new(self, verdict: ExtractedVerdict) -> Claim:
        return verdict.new if isinstance(verdict.new, Claim) else self._fresh[verdict.new]

    def _old(self, old: ClaimRef | Fact) -> Claim | None:
        """A fact's claim has the ids from before any merge, which stay right if the merge is undone."""
        return self._reader.get(Claim, old.claims[0]) if isinstance(old, Fact) else self._fresh[old]

    def _links_for(self, new: Claim, old: Claim, verdict: ExtractedVerdict) -> Iterator[Claim]:
        found = replace(link(new, old), verdict="end" if new.ends else "replace", tentative=verdict.tentative)
        if old.cardinality == "event":
            found = replace(found, id=derive_id(found.id, old.valid_from), cardinality="event")
        called_off = old.planned and old.valid_from > new.said_at
        if not (verdict.never_true or called_off):
            yield from _timed(found, new, old)
            return
        yield retraction(found, old.valid_from)
        # What a slip ended stays ended if the correction gives a new value in its place.
        if not verdict.tentative and (called_off or not self._gives_value(new, old)):
            for ending in self._endings_by(old):
                undoing = replace(link(new, ending), id=derive_id("undoing", new.id, ending.id))
                yield retraction(undoing, ending.valid_from)

    def _gives_value(self, new: Claim, old: Claim) -> bool:
        beside = (claim for claim in self._fresh.values() if claim.episode == new.episode)
        return not new.ends or any(not claim.ends and claim.relation == old.relation for claim in beside)

    def _endings_by(self, claim: Claim) -> list[Claim]:
        links = [*self._reader.find(Claim, episode=claim.episode, withdrawn_at=None), *self._links.values()]
        return [each for each in links if each.link_of == claim.id and each.verdict != "retract"]


def _timed(found: Claim, new: Claim, old: Claim) -> Iterator[Claim]:
    """The link, from when the old fact stopped; none if it would end the new claim too."""
    time = _stopped_at(new, old)
    if time == new.valid_to:
        found = at_own_end(found, new)
    elif time != new.valid_from:
        found = replace(found, valid_from=time, precision="said", last_period=None, current=False)
    same = (old.subject_id, old.relation, old.object_id) == (new.subject_id, new.relation, new.object_id)
    if same and not new.ends and old.cardinality != "event":
        # Only the sentence changes, so the old fact must close just before the new one opens.
        yield from [replace(found, position=-1)] if time == new.valid_from else []
    elif (time, new.said_at) == (old.valid_from, old.said_at):
        # The timeline breaks a tie in time by episode id, which need not be the order of arrival.
        yield replace(found, valid_from=time + timedelta(microseconds=1))
    else:
        yield found


def _stopped_at(new: Claim, old: Claim) -> datetime:
    if new.planned and (old.cardinality == "event" or (old.planned and old.precision == "said")):
        return new.said_at  # one plan takes another's place at once
    if new.valid_to is not None and old.valid_from < new.valid_to <= new.said_at:
        return new.valid_to  # "I worked there until May"
    # A date from before the old fact began is often loose ("I quit this year").
    overrules = new.current and old.cardinality != "event"
    return new.valid_from if new.valid_from > old.valid_from or overrules else new.said_at
