"""Decides which entity a name means: an exact name or alias, or a similar one if the model agrees."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from hitherto.graph.ids import derive_id, fold_name, name_id
from hitherto.graph.records import Entity
from hitherto.ingest.extractors.base import EntityRef, ExtractedClaim, ExtractionContext
from hitherto.ingest.extractors.llm.claims import CandidateClaim
from hitherto.ingest.extractors.llm.multiple_choice import MAX_OPTIONS, MAX_QUESTIONS, Question
from hitherto.models.similarity import Similarity
from hitherto.text.quotes import FILLERS, stems, words

_ALIKE = 0.8
_RECENT_NAMES = 60


@dataclass(eq=False)
class _NameUse:
    """A name as a batch first uses it for what may be someone new."""

    name: EntityRef
    who: str  # the words that tell a person from others of that name
    episode: str
    label: str
    is_namesake: bool = False  # if it is none of the options, it is another person of that name
    question: "Question[Entity | _NameUse] | None" = None


class EntityQuestions:
    def __init__(
        self, candidates: Sequence[CandidateClaim], context: ExtractionContext, similarity: Similarity
    ) -> None:
        self._context = context
        self._similarity = similarity
        self.questions: list[Question[Entity | _NameUse]] = []
        self._people: dict[str, list[_NameUse]] = defaultdict(list)  # by name: those who may be new
        self._new: list[_NameUse] = []  # names that the graph lacks
        self._latest: dict[tuple[str, str], _NameUse] = {}  # by name and episode
        self._uses = [
            (
                self._use(c.claim.subject, c.grounded.reported.subject_who, c.claim),
                self._use(c.claim.object, c.grounded.reported.object_who, c.claim),
            )
            for c in candidates
        ]

    def apply(self, place: int, claim: ExtractedClaim) -> ExtractedClaim:
        """The claim at this place in the batch, with its names resolved."""
        subject, object = self._uses[place]
        if subject:
            claim = replace(claim, subject=replace(claim.subject, entity=_meant(subject)))
        if object and isinstance(claim.object, EntityRef):
            claim = replace(claim, object=replace(claim.object, entity=_meant(object)))
        return claim

    def _use(self, name: EntityRef | str | None, who: str, claim: ExtractedClaim) -> _NameUse | None:
        if not isinstance(name, EntityRef) or name.key:
            return None
        folded = fold_name(name.text)
        people, latest = self._people[folded], self._latest.get((folded, claim.episode))
        use = next((each for each in people if stems(each.who) == stems(who)), None) if who else latest
        if use is None and latest and not latest.who:
            use, latest.who = latest, who
        if use is None:
            label = _label(name.text, ", ".join(filter(None, (name.type, who))), claim.text)
            use = self._first_use(_NameUse(name, who, claim.episode, label), people)
        if use:
            self._latest[folded, claim.episode] = use
        return use

    def _first_use(self, use: _NameUse, people: list[_NameUse]) -> _NameUse | None:
        exact = self._context.entities(use.name.text)
        if not use.who and len(exact) + len(people) == 1:
            return people[0] if people else None
        if len(self.questions) == MAX_QUESTIONS:
            return None
        options: list[tuple[str, Entity | _NameUse]] = []
        options += [
            (self._describe(entity), entity) for entity in exact[:MAX_OPTIONS] or self._like_known(use.name)
        ]
        if exact or people:
            use.is_namesake = bool(use.who)
            options += [(other.label, other) for other in people]
        else:
            recent = self._new[-_RECENT_NAMES:]
            options += [(o.label, o) for o in recent if _may_be(use.name, o.name.text, o.name.type)]
            self._new.append(use)
        if use.who or not (exact or people):
            people.append(use)
        if options:
            use.question = Question("entity", use.label, options[:MAX_OPTIONS])
            self.questions.append(use.question)
        return use

    def _like_known(self, name: EntityRef) -> list[Entity]:
        # Look-ups by spelling find what an embedder misses, such as an acronym.
        parts = [word for word in words(name.text) if word not in FILLERS]
        spellings = [*name.aliases, *parts[:4], "".join(word[0] for word in parts)]
        found = [entity for text in spellings if len(text) > 1 for entity in self._context.entities(text)]
        found += self._context.similar_entities(name.text, 8)
        candidates = [e for e in {e.id: e for e in found}.values() if not _differ(name, e.name, e.type)]
        scores = self._similarity.between(name.text, [entity.name for entity in candidates])
        return [
            entity
            for entity, score in zip(candidates, scores, strict=True)
            if score >= _ALIKE
            or any(_may_be(name, text, entity.type) for text in (entity.name, *entity.aliases))
        ][:MAX_OPTIONS]

    def _describe(self, entity: Entity) -> str:
        facts = self._context.similar_facts(entity.name, 20)
        texts = [fact.text for fact in facts if entity.id in (fact.subject_id, fact.object_id)]
        return _label(entity.name, entity.type, " ".join(texts[:3]))


def _meant(use: _NameUse) -> str:
    """The id of the entity that the model chose; "" leaves the name to be matched exactly."""
    if use.question is None or not use.question.answered:
        return ""
    chosen = use.question.chosen
    ids = {c.id if isinstance(c, Entity) else _meant(c) or name_id(c.name.text) for c in chosen}
    if use.is_namesake and not ids:
        return derive_id("namesake", fold_name(use.name.text), fold_name(use.who), use.episode)
    return ids.pop() if len(ids) == 1 else ""


def _label(name: str, type: str, context: str) -> str:
    return ": ".join(filter(None, [f"{name} ({type})" if type else name, context]))


def _differ(name: EntityRef, other: str, type: str) -> bool:
    """Differences that no model may overrule: Locker 417 is not Locker 418, nor Mia's dog Mia."""
    ours, theirs = words(name.text), words(other)
    return (
        [word for word in ours if word.isdigit()] != [word for word in theirs if word.isdigit()]
        or bool(name.type and type and (name.type.lower() == "person") != (type.lower() == "person"))
        or ours[: len(theirs) + 1] == [*theirs, "s"]
        or theirs[: len(ours) + 1] == [*ours, "s"]
    )


def _may_be(name: EntityRef, other: str, type: str) -> bool:
    if _differ(name, other, type):
        return False
    theirs = [word for word in words(other) if word not in FILLERS]
    spellings = ([word for word in words(text) if word not in FILLERS] for text in (name.text, *name.aliases))
    return any(_resemble(ours, theirs) for ours in spellings if ours and theirs)


def _resemble(ours: list[str], theirs: list[str]) -> bool:
    short, long = sorted((ours, theirs), key=lambda parts: len("".join(parts)))
    return (
        all(any(word == part or (len(part) > 2 and word.startswith(part)) for word in long) for part in short)
        or "".join(short) == "".join(word[0] for word in long)
        or SequenceMatcher(None, "".join(short), "".join(long)).ratio() >= 0.85
    )
