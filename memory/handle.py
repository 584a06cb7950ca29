"""`Graph`: everything that a caller does with one graph."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from typing import Any, Literal

from hitherto import decisions, outputs, reading
from hitherto.errors import ConfigurationError, InvalidInput, NotFound, Unavailable
from hitherto.export import export_lines
from hitherto.graph import records
from hitherto.graph.notes import read_note
from hitherto.graph.slots import read_rules
from hitherto.graph.store import GraphInfo, Reader, T, Writer
from hitherto.graph.text import clean
from hitherto.history import read_history
from hitherto.ingest.embedding import fill_vectors
from hitherto.ingest.intake import accept
from hitherto.ingest.ontology import Ontology
from hitherto.ingest.queue import requeue
from hitherto.ingest.reextract import requeue_unread
from hitherto.ingest.removal import remove_episodes
from hitherto.inputs import (
    ContextQuery,
    Correction,
    NewEpisode,
    NewEpisodes,
    NewFact,
    NewFacts,
    Search,
    Times,
)
from hitherto.parts import Parts
from hitherto.retrieval.results import Context, Results
from hitherto.validation import ID_PATTERN, ID_RULE, parse

When = datetime | str | None
Progress = Callable[[int], None]
ONTOLOGY = "ontology"


class Graph:
    """One user's or one team's memory. Get it from `Memory.graph`; the first write creates it."""

    def __init__(self, parts: Parts, project: str, name: str) -> None:
        if not (isinstance(name, str) and re.fullmatch(ID_PATTERN, name)):
            raise InvalidInput(f"graph: {ID_RULE}")
        self._parts = parts
        self._project = project
        self.name = name

    def add(self, content: str | dict[str, Any] | list[Any], *, wait: bool = True, **fields: Any) -> str:
        """Add one episode and return its id. A dict or a list is a JSON episode; text is a message."""
        kind = "json" if isinstance(content, dict | list) else "message"
        episode = parse(NewEpisode, {"kind": kind, "content": content, **fields})
        return self.add_episodes([episode], wait=wait).ids[0]

    def add_episodes(
        self, episodes: Iterable[Mapping[str, Any] | NewEpisode], *, wait: bool = True
    ) -> outputs.Added:
        """Store up to 1,000 episodes, all or none. With `wait`, return once their facts can be found."""
        given, now = parse(NewEpisodes, {"episodes": list(episodes)}).episodes, self._parts.now()
        return self._accept([episode.to_record(now) for episode in given], wait)

    def add_facts(self, facts: Iterable[Mapping[str, Any] | NewFact], *, wait: bool = True) -> outputs.Added:
        """State up to 1,000 facts outright. Each becomes an episode, and no extractor runs."""
        given, now = parse(NewFacts, {"facts": list(facts)}).facts, self._parts.now()
        return self._accept([fact.to_record(now) for fact in given], wait)

    def delete_episode(self, id: str, *, wait: bool = True) -> None:
        """Delete an episode and undo all that it caused."""
        self.episode(id)
        self._remove([id], wait)

    def delete(self) -> None:
        """Delete the graph and everything in it."""
        id = self._info().id
        self._parts.store.delete_graph(id)
        self._parts.retriever.forget(id)

    def search(self, query: str, **options: Any) -> Results:
        """Rank facts (by default those true now), episodes or entities. docs/search.md has the options."""
        request = parse(Search, {"query": query, **options})
        return self._parts.retriever.search(self._ids(request.graphs), request, self._parts.now())

    def context(self, query: str, **options: Any) -> Context:
        """A block of dated facts and episodes for a prompt. docs/context.md has the options."""
        request = parse(ContextQuery, {"query": query, **options})
        return self._parts.retriever.context(self._ids(request.graphs), request, self._parts.now())

    def facts(self, *, as_of: When = None, known_at: When = None) -> list[outputs.Fact]:
        """Every fact, the ended ones too, oldest first; with `as_of`, only those true then."""
        times = parse(Times, {"as_of": as_of, "known_at": known_at})
        with self._read() as reader:
            return reading.read_facts(reader, times.as_of, times.known_at)

    def fact(self, id: str) -> outputs.Fact:
        """One fact, with the words that it rests on and those that ended it."""
        with self._read() as reader:
            return reading.show_facts(reader, [reading.find_fact(reader, id)])[0]

    def episode(self, id: str) -> outputs.Episode:
        with self._read() as reader:
            if episode := reader.get(records.Episode, clean(id)):
                return reading.show_episodes(reader, [episode])[0]
        raise NotFound(f"there is no episode {id!r}")

    def entities(self) -> list[outputs.Entity]:
        with self._read() as reader:
            return reading.show_entities(reader.every(records.Entity), read_rules(reader))

    def history(self, entity: str, *, known_at: When = None) -> outputs.History:
        """What changed about an entity (a name, alias or id), when, and on whose word."""
        with self._read() as reader:
            return read_history(reader, entity, parse(Times, {"known_at": known_at}).known_at)

    def status(self) -> outputs.Status:
        with self._read() as reader:
            return reading.read_status(reader, self._parts.now())

    def export(self) -> Iterator[str]:
        """The whole graph, as lines of JSON."""
        return export_lines(self._parts.store, self._info().id)

    def wait(self, progress: Progress | None = None) -> None:
        """Return once nothing is pending. `progress` is told how many episodes are left."""
        self._parts.crew.wait(self._info().id, progress=progress)

    def retry(self, *, wait: bool = True) -> int:
        """Queue the failed episodes again, and return how many there were."""
        return self._queue(lambda writer: requeue(writer, writer.find(records.Job, state="failed")), wait)

    def reextract(self, *, wait: bool = True) -> int:
        """Queue the episodes that another extractor read, and return how many. Search goes on meanwhile."""
        version = self._parts.extractor.version
        return self._queue(lambda writer: requeue_unread(writer, version), wait)

    def merge(self, entity: str, into: str) -> outputs.Decision:
        """Rule that two entities are one."""
        return self._decide(decisions.merge, parse(decisions.Merge, {"entity": entity, "into": into}))

    def unmerge(self, entity: str) -> outputs.Decision:
        """Take an entity back out of the one that it was merged into."""
        return self._decide(decisions.unmerge, entity)

    def add_synonym(self, relation: str, means: str) -> outputs.Decision:
        """Rule that two relations are one."""
        return self._decide(
            decisions.add_synonym, parse(decisions.Synonym, {"relation": relation, "means": means})
        )

    def set_cardinality(self, relation: str, cardinality: Literal["single", "many"]) -> outputs.Decision:
        """Rule whether a new object of this relation replaces the old, and recompute its facts."""
        given = parse(decisions.RelationCardinality, {"relation": relation, "cardinality": cardinality})
        return self._decide(decisions.set_cardinality, given)

    def retract(self, fact: str) -> outputs.Decision:
        """Rule that the fact with this id was never true. It stays in the history."""
        return self._decide(decisions.retract, fact)

    def correct(self, fact: str, **changes: Any) -> outputs.Fact:
        """Replace a fact with one that has another `object`, `text`, `valid_from` or `valid_to`."""
        given, now = parse(Correction, changes), self._parts.now()
        episode = self._write(lambda writer: decisions.correct(writer, now, fact, given))
        self._settle([episode.id], wait=True)
        with self._read() as reader:
            return reading.show_facts(reader, reading.facts_of(reader, episode.id))[0]

    def decisions(self) -> list[outputs.Decision]:
        """Every ruling, oldest first."""
        with self._read() as reader:
            return decisions.show_decisions(reader, reader.find(records.Decision, order="recorded_at"))

    def undo(self, decision: str) -> outputs.Decision:
        return self._decide(decisions.undo, decision)

    def ontology(self) -> Ontology:
        """The types and instructions declared for this graph, without its project's."""
        with self._read() as reader:
            return Ontology.parse(read_note(reader, ONTOLOGY))

    def set_ontology(self, ontology: Ontology | Mapping[str, Any]) -> None:
        """Declare types and instructions for the language model to read later episodes with."""
        self._create()
        self._write(lambda writer: writer.put([ontology_note(ontology)]))

    def _info(self) -> GraphInfo:
        if found := self._parts.store.find_graph(self._project, self.name):
            return found
        raise NotFound(f"there is no graph {self.name!r}")

    def _create(self) -> GraphInfo:
        return self._parts.store.create_graph(self._project, self.name, self._parts.embedder.name)

    def _ids(self, others: Iterable[str]) -> list[str]:
        names = dict.fromkeys([self.name, *others])
        return [Graph(self._parts, self._project, name)._info().id for name in names]

    def _read(self) -> AbstractContextManager[Reader]:
        return self._parts.store.read(self._info().id)

    def _write(self, work: Callable[[Writer], T]) -> T:
        return self._parts.store.write(self._info().id, work)

    def _accept(self, episodes: list[records.Episode], wait: bool) -> outputs.Added:
        new = self._parts.store.write(self._create().id, lambda writer: accept(writer, episodes))
        ids = [episode.id for episode in episodes]
        self._settle(ids, wait)
        return outputs.Added(ids=ids, added=len(new))

    def _remove(self, episodes: Collection[str], wait: bool) -> None:
        graph = self._info()
        removal = self._parts.store.write(graph.id, lambda writer: remove_episodes(writer, episodes))
        # The deletion stands without these vectors. An entity gets one when it is next mentioned.
        with suppress(Unavailable, ConfigurationError):
            fill_vectors(
                self._parts.store, graph.id, self._parts.embedder_for(graph.embedder), removal.entities
            )
        self._settle(removal.requeued, wait)

    def _queue(self, work: Callable[[Writer], list[str]], wait: bool) -> int:
        episodes = self._write(work)
        self._settle(episodes, wait)
        return len(episodes)

    def _settle(self, episodes: Collection[str], wait: bool) -> None:
        if wait:
            self._parts.crew.wait(self._info().id, episodes)
        else:
            self._parts.crew.start()

    def _decide(self, rule: Callable[[Writer, datetime, T], records.Decision], given: T) -> outputs.Decision:
        now = self._parts.now()
        return self._write(lambda writer: decisions.show_decisions(writer, [rule(writer, now, given)])[0])


def ontology_note(ontology: Ontology | Mapping[str, Any]) -> records.Note:
    return records.Note(id=ONTOLOGY, value=Ontology.parse(clean(ontology)).model_dump(mode="json"))
