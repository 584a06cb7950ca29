"""What is already known of a record: from the graph, and from earlier in the batch."""

from dataclasses import dataclass, field, replace
from itertools import islice
from weakref import WeakKeyDictionary

from hitherto.graph.ids import fold_name
from hitherto.graph.joins import join_attributes, join_keys
from hitherto.ingest.extractors.base import EntityRef, ExtractedClaim, ExtractionContext
from hitherto.ingest.extractors.json.identity import Identity
from hitherto.ingest.extractors.json.words import parties, words

_MAX_SEARCHES = 50  # for one episode: each costs an embedding
_MAX_FACTS = 200


@dataclass(slots=True)
class _BatchRecords:
    """What the records of one batch have said so far, which the graph does not hold yet."""

    names: dict[str, dict[str, EntityRef]] = field(default_factory=dict)  # by folded alias, then by key
    values: dict[str, dict[tuple[str, str], None]] = field(default_factory=dict)  # by folded key or name


# There is one `ExtractionContext` for a batch, so an entry lasts exactly as long as its batch.
_BATCHES: WeakKeyDictionary[ExtractionContext, _BatchRecords] = WeakKeyDictionary()


class KnownRecords:
    def __init__(self, context: ExtractionContext) -> None:
        self._context, self._seen = context, _BATCHES.setdefault(context, _BatchRecords())
        self._searched: dict[str, list[tuple[str, str]]] = {}

    def name(self, identity: Identity) -> EntityRef:
        """The record's entity, with the key and name that it was given before."""
        name = identity.entity
        if earlier := self._same(identity):
            text = earlier.text if not identity.name or identity.name in earlier.aliases else identity.name
            aliases = tuple(dict.fromkeys(a for a in (name.text, *name.aliases) if a != text))
            name = replace(name, text=text, key=earlier.key, type=earlier.type or name.type, aliases=aliases)
        if identity.email and name.key and name.type in (*parties(), *words("businesses")):
            name = replace(name, attributes=join_attributes({"email": identity.email}))
        return self.remember(name)

    def declared(self, key: str, id: str, kind: str) -> EntityRef | None:
        """The record with a mapping's key, or the one stored under its bare id before any mapping."""
        if (found := self._only(key)) and fold_name(found.key) == fold_name(key):
            return found
        found = None if id.isdigit() else self._only(id)
        return found if found and (found.key, found.type) == (id, kind) else None

    def remember(self, name: EntityRef) -> EntityRef:
        if name.key:
            for alias in (name.text, name.key, *name.aliases):
                self._seen.names.setdefault(fold_name(alias), {})[name.key] = name
        return name

    def values(self, subject: EntityRef) -> list[tuple[str, str]]:
        """Relations and objects that the subject has had."""
        handle = fold_name(subject.key or subject.text)
        if handle not in self._searched and len(self._searched) < _MAX_SEARCHES:
            entities = self._context.entities(subject.key or subject.text)
            ids = {entity.id for entity in entities}
            # The facts of a joined record are kept under the id of another of its parts.
            names = {name for e in entities if join_keys(e.attributes) for name in (e.name, *e.aliases)}
            facts = self._context.similar_facts(f"{subject.text} {subject.key}", _MAX_FACTS) if ids else []
            own = (fact for fact in facts if fact.subject_id in ids or fact.subject in names)
            lasting = [fact for fact in own if fact.cardinality != "event"]
            self._searched[handle] = [(fact.relation, fact.object) for fact in lasting]
        recent = islice(reversed(self._seen.values.get(handle, {})), _MAX_FACTS)
        return list(dict.fromkeys((*self._searched.get(handle, ()), *recent)))

    def keep(self, claim: ExtractedClaim) -> None:
        if not claim.ends and claim.cardinality != "event" and claim.object is not None:
            object = claim.object if isinstance(claim.object, str) else claim.object.text
            handle = fold_name(claim.subject.key or claim.subject.text)
            self._seen.values.setdefault(handle, {})[claim.relation, object] = None

    def _same(self, identity: Identity) -> EntityRef | None:
        if not identity.id:
            return self._only(identity.name)
        # A bare number is also an alias of every typed record that has it, so it must pass the checks below.
        found = self._only(identity.key)
        if found and (found.key == identity.key or identity.key != f"#{identity.id}"):
            return found
        if not identity.id.isdigit() or not (found := self._only(f"#{identity.id}")):
            return None
        # {"id": 1042} and {"order_id": 1042} are one record, unless something tells them apart.
        one_is_untyped = not identity.kind or found.key.startswith("#")
        if identity.name and found.text != found.key:
            return found if one_is_untyped and identity.name == found.text else None
        # Every table has a row 1, so a small number proves nothing.
        kinds_agree = not identity.kind or found.type in ("", identity.kind)
        return found if one_is_untyped and kinds_agree and len(identity.id) > 2 else None

    def _only(self, text: str) -> EntityRef | None:
        """The one record that goes by this key, name or alias."""
        recent = self._seen.names.get(fold_name(text), {})
        if len(recent) > 1:
            return recent.get(text)
        found = {
            e.key: EntityRef(e.name, e.type, e.aliases, e.key) for e in self._context.entities(text) if e.key
        } | recent
        return found.get(text) or (next(iter(found.values())) if len(found) == 1 else None)
