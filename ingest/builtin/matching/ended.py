"""Which facts an ending speaks of: "sold the boat", "quit my job", "Pumblet died"."""

from collections.abc import Sequence

from hitherto.graph.records import Claim, Fact
from hitherto.ingest.builtin.lexicon import words
from hitherto.ingest.builtin.matching.gist import Gist, gist, names_in, numbers_in
from hitherto.ingest.builtin.matching.likeness import Likeness
from hitherto.ingest.builtin.topics import content_words, topics

_ALIKE = 0.3
_CLEAR_LEAD = 0.1
_COMPARED = 8
_NEVER = {"likes", "dislikes", "born in", "age", "name", "birthday"}


def ended_by(claim: Claim, candidates: Sequence[Fact], likeness: Likeness) -> list[Fact]:
    own = gist(claim)
    target = content_words(claim.cue)
    names = names_in(claim.cue) - content_words(claim.speaker)
    gists = {fact.id: gist(fact) for fact in candidates}
    facts = [
        f
        for f in candidates
        if _concerns(claim, own, gists[f.id], names) and not _differs(claim, gists[f.id])
    ]
    if claim.relation in words("verbs", "die") and names:
        return [fact for fact in facts if names & (gists[fact.id].names | gists[fact.id].thing)]
    hinted = topics(f"{claim.cue} {claim.relation}")
    if named := [fact for fact in facts if names & (gists[fact.id].words | gists[fact.id].thing)]:
        return _best(named, [_fit(target, hinted, gists[fact.id]) for fact in named], most=4)
    # A name that no fact has may still be the job that we knew by no name, but it is no other named thing.
    facts = [fact for fact in facts if not (names and gists[fact.id].names)]
    facts = [
        fact
        for fact in facts
        if gists[fact.id].relation not in _NEVER or own.relation == gists[fact.id].relation or _is_sure(claim)
    ]
    scores = [
        _fit(target, hinted, gists[f.id]) if _is_about(claim, target, hinted, gists[f.id]) else 0
        for f in facts
    ]
    if any(scores):
        return _best(facts, scores, most=2)
    return _most_alike(claim, facts, gists, likeness) if _is_sure(claim) and target else []


def _concerns(claim: Claim, own: Gist, other: Gist, names: frozenset[str]) -> bool:
    """Whether the fact is about the one who speaks of the ending, or about the thing that ended."""
    if other.subject_id == own.subject_id:
        return True
    target = content_words(claim.cue)
    if other.thing and other.thing <= target and (other.owner == own.owner or names or other.owner.islower()):
        return True
    if other.owner not in {claim.speaker, own.owner} and claim.speaker:
        return False
    # "Emeric moved out" ends the speaker's "has a lodger, Emeric"; "the lease ran out", their "has a lease".
    of_speaker = claim.subject == claim.speaker
    return not of_speaker and bool(
        own.thing & (other.words | other.thing) or own.thing <= target and not names and not own.of_companion
    )


def _differs(claim: Claim, other: Gist) -> bool:
    numbers = numbers_in(claim.cue)
    return bool(numbers and other.numbers and not numbers & other.numbers)


def _is_sure(claim: Claim) -> bool:
    """Whether the verb leaves no doubt that something lasting is over."""
    return claim.relation not in words("verbs", "may end") and claim.relation not in {
        "replace",
        "be off",
        "be over",
    }


def _is_about(claim: Claim, target: set[str], hinted: set[str], other: Gist) -> bool:
    core = other.held | other.thing - content_words(other.owner) | content_words(other.relation)
    if target & (other.words if _is_sure(claim) else core) - words("nouns", "vague"):
        return True
    return (
        bool(topics(claim.cue) & other.topics - {"has", "lead", "favourite"})
        and (_is_sure(claim) or bool(other.slot))
        and len(target) <= 2
    )


def _fit(target: set[str], hinted: set[str], other: Gist) -> float:
    fit = 1 + len(target & (other.words | other.thing)) + bool(hinted & other.topics)
    return fit + 0.5 * (other.slot in hinted and other.slot != "works as")


def _best(facts: list[Fact], scores: Sequence[float], most: int) -> list[Fact]:
    """Several that fit equally well are one thing told twice, unless they are many or differ in name."""
    best = [fact for fact, score in zip(facts, scores, strict=True) if score == max(scores)]
    names = {gist(fact).names for fact in best} - {frozenset()}
    rivals = len(names) > 1 and not frozenset.intersection(*names)
    return [] if len(best) > most or rivals else best


def _most_alike(claim: Claim, facts: list[Fact], gists: dict[str, Gist], likeness: Likeness) -> list[Fact]:
    facts = [fact for fact in facts if gists[fact.id].slot not in {"lives in", "works at"}]
    if not facts or len(facts) > _COMPARED:
        return []
    scores = likeness(claim.cue, [gists[fact.id].text for fact in facts])
    *others, top = sorted([0.0, *scores])
    return [facts[scores.index(top)]] if top >= _ALIKE and top - others[-1] >= _CLEAR_LEAD else []
