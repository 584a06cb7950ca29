"""Which fact a new statement takes the place of: "switched to Canopy", "now paying 865 a month"."""

import re
from collections.abc import Sequence

from hitherto.graph.records import Claim, Fact
from hitherto.ingest.builtin.grammar.morphology import root
from hitherto.ingest.builtin.lexicon import words
from hitherto.ingest.builtin.matching.gist import Gist, gist
from hitherto.ingest.builtin.matching.likeness import Likeness
from hitherto.ingest.builtin.topics import content_words, topics

# The evidence that is needed, by how plainly the claim speaks of a change.
_NEEDED = {"plain": 1.0, "hinted": 2.0, "none": 3.0}
_CLEAR_LEAD = 0.5
_COMPARED = 4
# These are not given up in passing, so only a claim on their own topic replaces them.
_WEIGHTY = {"lives in", "works at", "married to", "dates", "born in", "name", "age", "birthday", "studies at"}


def replaced_by(claim: Claim, candidates: Sequence[Fact], likeness: Likeness) -> list[Fact]:
    own, force = gist(claim), _force(claim)
    gists = {fact.id: gist(fact) for fact in candidates}
    if any(fact.ended_by == claim.id for fact in candidates) and force != "plain":
        return []
    around = topics(claim.cue) if not own.slot else set()
    rivals = [
        f
        for f in candidates
        if _is_rival(own, gists[f.id], force, around) and _shares_subject(claim, own, gists[f.id])
    ]
    nearby = content_words(claim.cue)
    scores = {fact.id: _evidence(own, gists[fact.id], around, nearby) for fact in rivals}
    if force == "plain" and len(rivals) == 1 and own.shape != "words" and not own.slot:
        scores[rivals[0].id] += 1  # something was replaced, and nothing else is known that could have been
    rivals = sorted(rivals, key=lambda fact: (-scores[fact.id], fact.text, fact.id))[:_COMPARED]
    if rivals and force != "none" and _NEEDED[force] - 1.5 <= scores[rivals[0].id] < _NEEDED[force]:
        alike = likeness(_masked(own.text), [_masked(gists[fact.id].text) for fact in rivals])
        scores = {f.id: scores[f.id] + 4 * max(0, like - 0.25) for f, like in zip(rivals, alike, strict=True)}
        rivals.sort(key=lambda fact: -scores[fact.id])
    if not rivals or scores[rivals[0].id] < _NEEDED[force]:
        return []
    close = [fact for fact in rivals if scores[rivals[0].id] - scores[fact.id] < _CLEAR_LEAD]
    return (
        close
        if all(gists[fact.id].held & gists[close[0].id].held or fact is close[0] for fact in close)
        else []
    )


def _force(claim: Claim) -> str:
    said = re.findall(r"[\w-]+", claim.text.lower())
    verbs = {root(word) for word in said[:8]} | {
        f"{root(a)} {b}" for a, b in zip(said, said[1:], strict=False)
    }
    if verbs & words("verbs", "replace") - {"up", "hand", "cut", "double", "correct"} or _says(
        claim.cue, "instead"
    ):
        return "plain"
    return "hinted" if _says(f"{claim.text} {claim.quote}", "now") or verbs & {"start", "begin"} else "none"


def _says(text: str, markers: str) -> bool:
    spaced = f" {' '.join(re.findall(r'[a-z-]+', text.lower()))} "
    return any(f" {marker} " in spaced for marker in words("markers", markers))


def _is_rival(own: Gist, other: Gist, force: str, around: set[str]) -> bool:
    """Whether both could be answers to one question."""
    if (
        own.held
        and (own.held <= other.held or other.held and other.held <= own.held)
        and own.numbers == other.numbers
        and own.names <= other.names
        and other.names <= own.names | own.thing
    ):
        return False
    if not _alike_in_shape(own, other, force):
        return False
    if own.slot and other.slot:
        return (
            own.slot == other.slot
            and own.subject_id != other.subject_id
            or own.slot != other.slot
            and bool({own.slot, other.slot} <= {"dates", "married to"})
        )
    if other.slot in _WEIGHTY and other.slot not in own.topics | around:
        return False
    if (
        own.slot in _WEIGHTY
        and own.slot not in other.topics
        and other.verb not in {"be", "switch", "in", "with", "at"}
    ):
        return False
    gathers = other.verb in words("verbs", "accumulate") or other.relation in {"allergic to", "member of"}
    return force == "plain" or not gathers or own.shape == "number"


def _alike_in_shape(own: Gist, other: Gist, force: str) -> bool:
    if own.shape == "number" or other.shape == "number":
        return bool(own.numbers and other.numbers and own.numbers != other.numbers)
    if own.shape == other.shape:
        return (
            own.shape != "name"
            or not other.names - own.thing <= own.names
            or own.subject_id != other.subject_id
        )
    return force == "plain" and bool(own.topics & other.topics or own.words & other.words)


def _shares_subject(claim: Claim, own: Gist, other: Gist) -> bool:
    if own.subject_id == other.subject_id:
        return True
    if "lead" in own.topics & other.topics or own.relation in other.words or other.relation in own.words:
        # One person takes over from another: the thing is what they share.
        shared = (own.words | own.thing) & (other.words | other.thing)
        if shared & (own.names | other.names) or len(shared) >= 2:
            return not (own.slot in _WEIGHTY or other.slot in _WEIGHTY)
    if own.of_companion or other.of_companion or own.slot in _WEIGHTY:
        return False
    speaks_of_other = claim.subject != claim.speaker and _is_named(own, other) and other.owner != own.owner
    return (
        _is_named(other, own)
        and other.owner != claim.speaker
        or _is_part(own, other)
        or _is_part(other, own)
        or speaks_of_other
    )


def _is_named(one: Gist, by: Gist) -> bool:
    """Whether the subject of one is spoken of in the other."""
    return bool(one.thing) and (one.thing <= by.words | by.thing)


def _is_part(one: Gist, whole: Gist) -> bool:
    """As "Ana's rent" is to "Ana pays rent"."""
    owned = one.thing != content_words(one.owner) or one.owner.islower()
    return owned and (one.owner == whole.owner or one.owner.islower()) and _is_named(one, whole)


def _evidence(own: Gist, other: Gist, around: set[str], nearby: set[str]) -> float:
    mine, theirs = own.words - own.numbers - _light(), other.words - other.numbers - _light()
    shared = (
        (mine | own.thing) & (theirs | other.thing) - content_words(own.owner)
        if own.subject_id == other.subject_id
        else (mine | own.thing) & (theirs | other.thing)
    )
    score = min(len(shared), 3) + 0.5 * min(len(nearby & theirs - shared), 2)
    common = own.topics & other.topics - {"has"}
    score += 1.5 if common else 1.0 if around & other.topics - {"has"} else 0
    score += 1.0 * (own.relation == other.relation)
    if own.subject_id == other.subject_id and not own.owner.istitle():
        score += 1
    # Each has details that the other lacks, so they may be about different things.
    apart = min(
        len(mine - own.held - theirs - other.thing), len(theirs - other.held - mine - own.thing - nearby)
    )
    return score - 0.75 * min(apart, 3)


def _light() -> frozenset[str]:
    return words("verbs", "place") | words("verbs", "replace")


def _masked(text: str) -> str:
    """Without names and numbers, which differ between a fact and its successor."""
    return re.sub(r"\b[A-Z][\w'-]*|\d[\d.,]*", "", text)
