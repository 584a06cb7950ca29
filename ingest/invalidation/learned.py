"""Has the judge compare each asserting passage with its nearest open facts, whichever arrived first."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from hitherto.graph.records import Claim, Fact
from hitherto.graph.relations import OWN_WORDS
from hitherto.graph.timeline.recompute import facts_around, read_decisions
from hitherto.ingest.invalidation.candidates import Candidate, CandidateSearch, Passage, passages
from hitherto.ingest.invalidation.links import LIKELY, link, outdated, retraction, verdict_link
from hitherto.ingest.pipeline.claims import BatchChanges, dependency
from hitherto.ingest.pipeline.graph_view import GraphView
from hitherto.models.judge.inputs import Utterance, Verdict
from hitherto.models.protocols import Embedder, Judge
from hitherto.text.words import distinctive_words

# Facts for each passage, or one more than it has sentences. Ingestion takes time in proportion to this.
_COMPARED = 3
_RESTATES, _RESTATES_FIGURE = 0.7, 0.5
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me)\b")
_SHARED = re.compile(r"\b(?:we|us|our|you|your)\b", re.IGNORECASE)
_CERTAIN: dict[Verdict, float] = {"keep": 0.0, "restate": 0.0, "replace": 1.0, "end": 0.0, "retract": 0.0}

_Pair = tuple[Utterance, Utterance]


class LearnedInvalidator:
    def __init__(self, judge: Judge, embedder_for: Callable[[str], Embedder]) -> None:
        self._judge = judge
        self._embedder_for = embedder_for

    def invalidate(self, view: GraphView, changes: BatchChanges, replaced: Sequence[Claim]) -> None:
        search = CandidateSearch(view, self._embedder_for(view.graph.embedder), changes, replaced)
        _BatchInvalidation(self._judge, view, changes, search).run()


class _BatchInvalidation:
    def __init__(self, judge: Judge, view: GraphView, changes: BatchChanges, search: CandidateSearch) -> None:
        self._judge, self._view, self._changes, self._search = judge, view, changes, search
        self._verdicts: dict[_Pair, dict[Verdict, float]] = {}
        self._links: dict[tuple[str, str, str], dict[str, Claim]] = defaultdict(dict)  # by target, then id
        self._merged: dict[str, Claim] = {}  # by id: claims that were moved into the fact that they restate

    def run(self) -> None:
        with self._view.store.read(self._view.graph.id) as reader:
            decisions = read_decisions(reader)
        for claim, fact in self._changes.sure_endings:
            if not decisions.retraction(claim):
                self._add(link(claim, self._lead(fact)), fact.episodes[0])
        settled = {claim.id for claim, _ in self._changes.sure_endings}
        own = passages(claim for claim in self._changes.claims if claim.id not in settled)
        every = sorted([*own, *self._search.later_passages()], key=lambda passage: passage.said_at)
        every = [passage for passage in every if not all(map(decisions.retraction, passage.claims))]
        self._search.embed(claim for passage in every for claim in passage.claims)
        # Judging the likely pairs in one go lets them share the cores.
        self._ask([_pair(each.old, passage) for passage in every for each in self._compared(passage)])
        for passage in every:
            self._apply(passage)
        self._changes.claims[:] = [self._merged.get(claim.id, claim) for claim in self._changes.claims]
        self._changes.claims += self._new_links()

    def _compared(self, passage: Passage) -> list[Candidate]:
        """The nearest facts that still stand."""
        standing = (
            each for each in self._search.candidates(passage) if not self._has_ended(each.old, passage)
        )
        count = max(_COMPARED, 1 + len({claim.quote for claim in passage.claims}))
        return [each for each in islice(standing, count) if self._search.is_unjudged(each.old, passage)]

    def _apply(self, passage: Passage) -> None:
        compared = self._compared(passage)
        for each, chances in zip(compared, self._ask([_pair(c.old, passage) for c in compared]), strict=True):
            if chances["restate"] >= _restates_from(each.old) and self._merge(each, passage):
                continue
            chances = max([chances, *self._second_look(each, passage)], key=outdated)
            replaced = each.fact.ended_by in {claim.id for claim in passage.claims}
            if not replaced or chances["retract"] > chances["replace"]:
                self._outdate(each, passage, chances)
            if replaced or outdated(chances) >= LIKELY:
                # A sentence that is kept whole beside the grammar's fact must not outlive that fact.
                for other in islice(self._search.candidates(passage), 3 * _COMPARED):
                    if other.old.id != each.old.id and _repeats(other.old, each.old):
                        self._outdate(other, passage, _CERTAIN if replaced else chances)

    def _second_look(self, candidate: Candidate, passage: Passage) -> list[dict[Verdict, float]]:
        """The verdict on a claim with the old fact's object.

        The judge can miss it in a list of news, or where only the grammar knows whom a pronoun means.
        """
        old, several = candidate.old, len({claim.quote for claim in passage.claims}) > 1
        named = [c for c in passage.claims if c.relation != OWN_WORDS and c.object_id == old.object_id]
        hidden = [c for c in named if several or c.subject not in f"{c.speaker} {c.quote}"]
        return self._ask([(_statement(old, c.speaker), _statement(c, old.speaker)) for c in hidden])

    def _outdate(self, candidate: Candidate, passage: Passage, chances: dict[Verdict, float]) -> None:
        old = self._merged.get(candidate.old.id, candidate.old)
        new = _dated(candidate.new, passage)
        found = verdict_link(new, old, candidate.fact, chances)
        if found is None or (not self._search.is_fresh(new) and self._was_retracted(new)):
            return
        if _is_unconnected(old, passage):
            found = replace(found, tentative=True)
        self._add(found, old.episode)
        if found.verdict == "retract":
            for ending in self._endings_by(old):
                if old.valid_from > new.said_at or not self._outdates_too(ending, passage):
                    undoing = replace(link(new, ending), tentative=found.tentative)
                    self._add(retraction(undoing, ending.valid_from), old.episode)

    def _outdates_too(self, ending: Claim, passage: Passage) -> bool:
        """Whether a correction gives a new value, so that what the slip ended stays ended."""
        with self._view.store.read(self._view.graph.id) as reader:
            slot = {name: getattr(ending, name) for name in ("subject_id", "relation", "object_id")}
            stored = reader.find(Claim, "", None, ends=False, withdrawn_at=None, **slot)
        ended = [c for c in (*stored, *self._changes.claims) if _target(c) == _target(ending) and not c.ends]
        return any(
            outdated(chances) >= LIKELY for chances in self._ask([_pair(c, passage) for c in ended[:1]])
        )

    def _merge(self, candidate: Candidate, passage: Passage) -> bool:
        """Make one fact of two claims, if each says all that the other does."""
        old = self._merged.get(candidate.old.id, candidate.old)
        for new in (claim for claim in passage.claims if claim.quote == candidate.new.quote):
            movable = self._search.is_fresh(new) or self._search.is_fresh(old)
            if movable and _could_merge(old, new) and self._restates(old, new) and self._restates(new, old):
                moved, home = (new, old) if self._search.is_fresh(new) else (old, new)
                slot = {
                    name: getattr(home, name) for name in ("relation", "object", "object_id", "cardinality")
                }
                self._merged[moved.id] = replace(moved, **slot)
                self._changes.dependencies.append(dependency(moved, home.episode))
                return True
        return False

    def _restates(self, old: Claim, new: Claim) -> bool:
        (chances,) = self._ask([(_statement(old, new.speaker), _statement(new, old.speaker))])
        return chances["restate"] >= _restates_from(old)

    def _ask(self, pairs: Sequence[_Pair]) -> list[dict[Verdict, float]]:
        unjudged = [pair for pair in dict.fromkeys(pairs) if pair not in self._verdicts]
        self._verdicts |= zip(unjudged, self._judge.verdicts(unjudged), strict=True)
        return [self._verdicts[pair] for pair in pairs]

    def _add(self, link: Claim, source: str) -> None:
        links = self._links[_target(link)]
        if link.id not in links or (links[link.id].tentative and not link.tentative):
            links[link.id] = link
        self._changes.dependencies.append(dependency(link, source))

    def _has_ended(self, old: Claim, passage: Passage) -> bool:
        """Whether an earlier passage of this batch ended it."""
        links = self._links[_target(self._merged.get(old.id, old))].values()
        return any(
            each.valid_from <= (old.valid_from if each.verdict == "retract" else passage.said_at)
            for each in links
            if old.said_at <= each.said_at and not each.tentative
        )

    def _endings_by(self, claim: Claim) -> list[Claim]:
        """The links that were made of this claim's sentence."""
        with self._view.store.read(self._view.graph.id) as reader:
            found = [*reader.find(Claim, episode=claim.episode, withdrawn_at=None), *self._every_link()]
        links = (each for each in found if each.link_of and each.verdict != "retract")
        return [each for each in links if (each.episode, each.quote) == (claim.episode, claim.quote)]

    def _was_retracted(self, claim: Claim) -> bool:
        with self._view.store.read(self._view.graph.id) as reader:
            facts = [fact for fact in facts_around(reader, [claim]) if claim.id in fact.claims]
            return reader.count(Claim, id=[fact.ended_by for fact in facts], verdict="retract") > 0

    def _every_link(self) -> list[Claim]:
        return [link for links in self._links.values() for link in links.values()]

    def _new_links(self) -> list[Claim]:
        """A link that is stored already keeps the time at which it was recorded."""
        own = {claim.episode for claim in self._changes.claims}
        with self._view.store.read(self._view.graph.id) as reader:
            stored = reader.find(Claim, id=[link.id for link in self._every_link()], withdrawn_at=None)
        kept = {each.id for each in stored if each.episode not in own}
        return [each for each in self._every_link() if each.id not in kept]

    def _lead(self, fact: Fact) -> Claim | Fact:
        """The claim has the ids from before any merge, which stay right if the merge is undone."""
        fresh = next((claim for claim in self._changes.claims if claim.id == fact.claims[0]), None)
        with self._view.store.read(self._view.graph.id) as reader:
            return fresh or reader.get(Claim, fact.claims[0]) or fact


def _target(claim: Claim) -> tuple[str, str, str]:
    return claim.subject_id, claim.relation, claim.object_id


def _pair(old: Claim, passage: Passage) -> _Pair:
    new = passage.claims[0]
    # In a record's text field, "I" is the person whom the record is about.
    speaker = new.speaker or (new.subject if _FIRST_PERSON.search(passage.text) else "")
    return _statement(old, speaker), Utterance(speaker, passage.text)


def _statement(claim: Claim, other_speaker: str) -> Utterance:
    """A fact that nobody said, such as a record's field, goes to the other speaker if it is about them."""
    own_words = claim.relation == OWN_WORDS and claim.text.startswith(
        f"{claim.speaker or claim.subject} said"
    )
    about_them = claim.subject == other_speaker
    about = f"About {claim.subject}: " * claim.text.startswith(f"{claim.speaker} said of ")
    text = f"{about}{claim.object}" if own_words else claim.text
    return Utterance(claim.speaker or (claim.subject if about_them else ""), text)


def _is_unconnected(old: Claim, passage: Passage) -> bool:
    """Whether another person's words share nothing with what someone said of themselves.

    The judge can take their own news for a change, so it may only mark the fact.
    """
    speaker = passage.claims[0].speaker
    if not (old.speaker and speaker) or speaker == old.speaker or not _FIRST_PERSON.search(old.quote):
        return False
    said = " ".join(claim.quote for claim in passage.claims)
    named = old.speaker.split()[0].casefold() in said.casefold() or _SHARED.search(f"{old.quote} {said}")
    return not named and distinctive_words(old.quote).isdisjoint(distinctive_words(said))


def _dated(new: Claim, passage: Passage) -> Claim:
    """The claim itself or, if it gives no time, another of its sentence that does."""
    dated = [claim for claim in passage.claims if claim.precision != "said"]
    same = [claim for claim in dated if claim.quote == new.quote]
    return same[0] if same and new.precision == "said" else new


def _repeats(whole: Claim, part: Claim) -> bool:
    same_sentence = whole.episode == part.episode and part.quote.find(whole.quote) >= 0
    return whole.relation == OWN_WORDS and same_sentence and part.object.casefold() in whole.object.casefold()


def _restates_from(old: Claim) -> float:
    """The judge hedges over a number in another form. `_could_merge` makes sure that it is the same."""
    return _RESTATES_FIGURE if any(map(str.isdigit, old.object)) else _RESTATES


def _could_merge(old: Claim, new: Claim) -> bool:
    """The judge is weak on digits, so they are compared here."""
    old_digits, new_digits = (set(re.findall(r"\d+", claim.object.replace(",", ""))) for claim in (old, new))
    lasting = not new.ends and new.cardinality != "event" and old.valid_to == new.valid_to
    return (
        lasting
        and old.subject_id == new.subject_id
        and old_digits == new_digits
        and old.planned == new.planned
    )
