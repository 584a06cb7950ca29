"""What an extractor can see of a graph while it reads a batch."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from heapq import nlargest
from typing import Any, Literal, Protocol

from hitherto.graph.entities import fold_mentions, name_ids
from hitherto.graph.ids import name_id
from hitherto.graph.notes import read_note, read_project_note
from hitherto.graph.records import Alias, Claim, Entity, Episode, Fact, Mention
from hitherto.graph.stores.base import Between, GraphInfo, Store
from hitherto.graph.timeline.decisions import Decisions
from hitherto.graph.timeline.recompute import facts_around, read_decisions
from hitherto.ingest.mappings.library import Mappings, project_mappings
from hitherto.ingest.pipeline.own_words import own_words
from hitherto.models.protocols import Floats
from hitherto.text.quotes import stems

_LATER_ENDINGS = 500


class SimilaritySearch(Protocol):
    """Finds similar claims and entities. `Memory` passes in the retriever."""

    def similar(
        self,
        graph_id: str,
        scope: Literal["claim", "entity"],
        text: str,
        limit: int,
        open_at: datetime | None = None,
        vector: Floats | None = None,
    ) -> list[str]: ...


class GraphView:
    """An `ExtractionContext` over a store. It records the text that it returns, to trace dependencies."""

    def __init__(
        self, store: Store, search: SimilaritySearch, graph: GraphInfo, batch: Sequence[Episode]
    ) -> None:
        self.store = store
        self.graph = graph
        self.usage: Counter[str] = Counter()
        # By episode id: what the extractor saw of it, most recently shown last.
        self.shown: dict[str, str] = {}
        # The entities of this batch, as they will be once it is stored.
        self.mentioned: dict[str, Entity] = {}
        self.notes_read: dict[str, dict[str, Any]] = {}  # by id, as first read
        self._search = search
        self._batch = list(map(own_words, batch))
        self._stored: dict[str, Entity] = {}
        self._by_name: dict[str, set[str]] = defaultdict(set)
        self._unkeyed: dict[str, set[str]] = defaultdict(set)  # those of the above that have no key
        self._looked_up: set[str] = set()
        self._threads: dict[str, tuple[int, list[Episode]]] = {}

    def earlier(self, episode: Episode, count: int) -> list[Episode]:
        thread = [*self._before_batch(episode.thread, count), *self._batch]
        before = [e for e in thread if e.thread == episode.thread and e.sequence < episode.sequence]
        found = [e for e in before[-count:] if e.at <= episode.at and e.kind != "fact"] if count else []
        for other in found:
            self.show(other.id, f"{other.voice} {other.content}")
        return found

    def entities(self, name: str) -> list[Entity]:
        return self._show_entities(self.named(name))

    def similar_entities(self, text: str, limit: int) -> list[Entity]:
        ids = self._search.similar(self.graph.id, "entity", text, limit)
        with self.store.read(self.graph.id) as reader:
            found = reader.by_id(Entity, ids)
        return self._show_entities([found[id] for id in ids if id in found])

    def similar_facts(self, text: str, limit: int) -> list[Fact]:
        claims = self.similar_claims(text, limit)
        with self.store.read(self.graph.id) as reader:
            by_claim = {id: fact for fact in facts_around(reader, claims) for id in fact.claims}
        facts = {by_claim[c.id].id: by_claim[c.id] for c in claims if c.id in by_claim}
        for fact in facts.values():
            self.show(fact.episodes[0], fact.text)
        return list(facts.values())

    def later_claims(self, text: str, since: datetime, limit: int) -> list[Claim]:
        later = {"said_at": Between(since + timedelta(microseconds=1)), "withdrawn_at": None, "link_of": ""}
        with self.store.read(self.graph.id) as reader:
            found = reader.find(Claim, "said_at", limit + 1, **later)
            many = len(found) > limit
            # A claim that only ends something is not in the index, so it is found by its words.
            endings = reader.find(Claim, "said_at", _LATER_ENDINGS, ends=True, **later) if many else []
        if many:
            asked = stems(text)
            found = nlargest(limit // 2, endings, key=lambda claim: len(asked & stems(claim.text)))
            found += [claim for claim in self.similar_claims(text, 2 * limit) if claim.said_at > since]
        batch = {episode.id for episode in self._batch}
        return [claim for claim in found if claim.episode not in batch][:limit]

    def facts(self, ids: Iterable[str]) -> list[Fact]:
        """Those of these facts that still exist."""
        with self.store.read(self.graph.id) as reader:
            return reader.find(Fact, "id", id=set(ids))

    def note(self, id: str) -> dict[str, Any]:
        with self.store.read(self.graph.id) as reader:
            return self.notes_read.setdefault(id, read_note(reader, id))

    def project_note(self, id: str) -> dict[str, Any]:
        return read_project_note(self.store, self.graph.project, id)

    @cached_property
    def mappings(self) -> Mappings:
        return project_mappings(self.store, self.graph.project)

    @cached_property
    def decisions(self) -> Decisions:
        with self.store.read(self.graph.id) as reader:
            return read_decisions(reader)

    def count(self, **amounts: int) -> None:
        self.usage.update(amounts)

    def similar_claims(
        self, text: str, limit: int, open_at: datetime | None = None, vector: Floats | None = None
    ) -> list[Claim]:
        ids = self._search.similar(self.graph.id, "claim", text, limit, open_at, vector)
        with self.store.read(self.graph.id) as reader:
            found = reader.by_id(Claim, ids)
        return [found[id] for id in ids if id in found]

    def named(self, name: str, *, unkeyed: bool = False) -> list[Entity]:
        """Thousands of records may share a name. `unkeyed` leaves them out, without going through them."""
        self.look_up([name])
        ids = (self._unkeyed if unkeyed else self._by_name)[name_id(name)]
        return [self.mentioned.get(id) or self._stored[id] for id in sorted(ids)]

    def look_up(self, names: Iterable[str]) -> None:
        """Fetch the entities with any of these names in one go."""
        if wanted := {name_id(name) for name in names} - self._looked_up:
            with self.store.read(self.graph.id) as reader:
                aliases = reader.find(Alias, name_id=wanted)
                self._stored |= reader.by_id(Entity, (alias.entity for alias in aliases))
            for alias in aliases:
                if alias.entity in self._stored:
                    self._index_name(
                        alias.name_id, self.mentioned.get(alias.entity) or self._stored[alias.entity]
                    )
            self._looked_up |= wanted

    def mention(self, mention: Mention) -> None:
        """Let later episodes of the batch find this entity, as they would if it were stored already."""
        id = mention.entity
        if id not in self.mentioned and id not in self._stored and id != name_id(mention.name):
            with self.store.read(self.graph.id) as reader:
                self._stored |= reader.by_id(Entity, [id])
        before = self.mentioned.get(id) or self._stored.get(id)
        self.mentioned |= fold_mentions({id: before} if before else {}, [mention])
        for name in name_ids(self.mentioned[id]):
            self._index_name(name, self.mentioned[id])

    def show(self, episode: str, text: str) -> None:
        before = self.shown.pop(episode, "")
        self.shown[episode] = before if text in before else f"{before} {text}"

    def _index_name(self, name: str, entity: Entity) -> None:
        self._by_name[name].add(entity.id)
        if entity.key:
            self._unkeyed[name].discard(entity.id)
        else:
            self._unkeyed[name].add(entity.id)

    def _show_entities(self, entities: list[Entity]) -> list[Entity]:
        for entity in entities:
            self.show(entity.named_by, entity.search_text)
        return entities

    def _before_batch(self, thread: str, count: int) -> list[Episode]:
        if self._threads.get(thread, (0, []))[0] < count:
            before = Between(high=self._batch[0].sequence - 1)
            with self.store.read(self.graph.id) as reader:
                found = reader.find(Episode, order="-sequence", limit=count, thread=thread, sequence=before)
            self._threads[thread] = count, list(map(own_words, found[::-1]))
        return self._threads.get(thread, (0, []))[1]
