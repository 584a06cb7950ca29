"""Which fact a new statement takes the place of: "switched to Canopy", "now paying 865 a month".

The cue opens with how plainly the claim speaks of a change, and goes on with the words round the claim.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from hitherto.graph.records import Claim, Fact
from hitherto.ingest.builtin.grammar.morphology import root
from hitherto.ingest.builtin.grammar.phrases import is_companion
from hitherto.ingest.builtin.lexicon import words
from hitherto.ingest.builtin.matching.gist import FEW, Gist, gist, masked, names_in
from hitherto.ingest.builtin.matching.likeness import Likeness
from hitherto.ingest.builtin.topics import content_words, topics

# instead: something was replaced. now: something is new. again: it only gives a value, perhaps once more.
Force = Literal["instead", "now", "again"]

_NEEDED = {"instead": 1.0, "now": 2.0, "again": 3.0}  # evidence; about one point for each word in common
_NEEDED_AMONG_MANY = 3.0
_CLEAR_LEAD = 0.5
_COMPARED = 4
# These are not given up in passing, so only a claim on their own topic replaces them.
_WEIGHTY = {"lives in", "works at", "married to", "dates", "born in", "name", "age", "birthday", "studies at"}
_COUPLED = ({"dates", "married to"}, {"address", "lives in"}, {"based in", "lives in"})


@dataclass(frozen=True, slots=True)
class _Change:
    new: Gist
    force: str
    nearby: set[str]  # the words of the clauses round it
    nearby_topics: set[str]
    nearby_names: frozenset[str]
    few: bool


def write_cue(force: Force, context: str) -> str:
    return f"{force}: {' '.join(context.split()[:60])}"


def replaced_by(claim: Claim, candidates: Sequence[Fact], likeness: Likeness) -> list[Fact]:
    if done := [fact for fact in candidates if fact.ended_by == claim.id]:
        return _with_twins(done[0], candidates)
    force, _, context = claim.cue.partition(":")
    force, context = (force, context) if force in _NEEDED else ("instead", claim.cue)
    new, few = gist(claim), len(candidates) <= FEW
    nearby_names = names_in(context) - new.names - content_words(claim.speaker)
    change = _Change(new, force, content_words(context), topics(masked(context)), nearby_names, few)
    rivals = [f for f in candidates if _shares_subject(new, gist(f), claim) and _is_rival(change, gist(f))]
    scores = {fact.id: _evidence(change, gist(fact)) for fact in rivals}
    rivals = sorted(rivals, key=lambda fact: -scores[fact.id])[:_COMPARED]
    if rivals and few and force != "again":
        alike = likeness(masked(f"{new.text} {context}"), [masked(gist(fact).text) for fact in rivals])
        # Something was replaced, and nothing else is known that could have been.
        sole = force == "instead" and len(rivals) == 1 and bool(new.names or new.numbers)
        for fact, like in zip(rivals, alike, strict=True):
            scores[fact.id] += 4 * max(0, like - 0.2) + sole
        rivals.sort(key=lambda fact: -scores[fact.id])
    if not rivals or scores[rivals[0].id] < (_NEEDED[force] if few else _NEEDED_AMONG_MANY):
        return []
    chosen = _with_twins(rivals[0], candidates)
    unclear = any(f not in chosen and scores[rivals[0].id] - scores[f.id] < _CLEAR_LEAD for f in rivals)
    return [] if unclear else chosen


def _with_twins(fact: Fact, candidates: Sequence[Fact]) -> list[Fact]:
    """One message may say a thing twice: "I switched to Pro. I'm on Pro now"."""
    first = gist(fact)

    def is_twin(other: Gist) -> bool:
        light = other.frame <= first.frame and other.subject_id == first.subject_id
        return light and bool(first.names) and (other.names, other.numbers) == (first.names, first.numbers)

    return [other for other in candidates if other is fact or is_twin(gist(other))]


def _is_rival(change: _Change, old: Gist) -> bool:
    """Whether the two could be different answers to one question."""
    new = change.new
    if not _values_differ(change, old) or old.is_plan or _contrast(new, old):
        return False
    if old.held & new.thing and is_companion(old.relation) and new.subject_id != old.subject_id:
        return False  # "Yusuf is Mia's flatmate" says who the subject is
    if new.slot and old.slot and new.subject_id == old.subject_id:
        return {new.slot, old.slot} in _COUPLED or _slots_agree(change, old)
    if old.slot in _WEIGHTY and old.slot not in new.topics | change.nearby_topics:
        # "I'm with Globex now" says too little to be about anything else.
        placed = old.slot == "works at" and new.relation in {"is with", "is at"} and change.few
        sure = new.relation == "is with" or change.force == "instead"
        return not new.frame and (bool(old.names & change.nearby_names) or (placed and sure))
    if new.slot in _WEIGHTY:
        return new.slot in old.topics and old.verb not in {"buy", "own", "have", "like"} or not old.frame
    gathers = old.verb in words("verbs", "accumulate") or old.relation in {"allergic to", "member of"}
    counts = bool(new.numbers and old.numbers) and old.verb not in words("verbs", "acquire")
    return not gathers or counts or change.force == "instead"


def _contrast(new: Gist, old: Gist) -> bool:
    """As between "the web team" and "the mobile team"."""
    mine, theirs = new.label.split(), old.label.split()
    if len(mine) < 2 or len(theirs) < 2 or root(mine[-1]) != root(theirs[-1]):
        return False
    return not (set(mine) <= set(theirs) or set(theirs) <= set(mine))


def _slots_agree(change: _Change, old: Gist) -> bool:
    """As "budget" may with "budget for sofa", and "budget for garden" does not."""
    mine, theirs = content_words(change.new.slot), content_words(old.slot)
    if mine == theirs:
        return change.new.slot != old.slot
    if change.force == "again" or not (mine and theirs):
        return False
    if not change.few:
        return change.force == "instead" and len(mine & theirs) > 1 and (mine < theirs or theirs < mine)
    if mine & theirs:  # "power supply" and "power supplier", but not "car insurance" and "home insurance"
        return mine < theirs or theirs < mine or (change.force == "instead" and _same_start(change.new, old))
    return change.force == "instead" and bool(change.new.topics & old.topics)


def _same_start(new: Gist, old: Gist) -> bool:
    return new.slot.split()[:-1] == old.slot.split()[:-1] and " for " not in new.slot


def _values_differ(change: _Change, old: Gist) -> bool:
    new = change.new
    mine, theirs = (g.names if _is_thing(g) else g.names | g.thing for g in (new, old))
    gained, lost = mine - theirs - old.thing, theirs - mine - new.thing
    if new.subject_id != old.subject_id and new.owner == old.owner:
        gained, lost = gained - content_words(new.owner), lost - content_words(new.owner)
    if new.numbers and old.numbers and new.numbers != old.numbers and not (gained and lost):
        same_unit = not (new.units and old.units) or bool(new.units & old.units)
        return same_unit and not old.numbers <= new.numbers
    if change.force == "again" and not (new.slot or old.slot):
        return False
    if gained and lost:
        return True
    if bool(new.numbers) != bool(old.numbers) or not change.few or change.force == "again":
        return False
    # Plain words give no sign of which of them is the value, so the two must be plainly on one matter.
    common = new.frame & old.frame or new.topics & old.topics - {"has"} or new.relation == old.relation
    if gained or lost:
        return change.force == "instead" and bool(common) and not new.names & old.names
    return bool(new.words - old.words and old.words - new.words) and (
        bool(common) or change.force == "instead"
    )


def _shares_subject(new: Gist, old: Gist, claim: Claim) -> bool:
    if new.subject_id == old.subject_id:
        return True
    if new.of_companion or old.of_companion or new.slot in _WEIGHTY or old.slot in _WEIGHTY:
        return False
    mine, theirs = new.words | new.thing, old.words | old.thing
    speakers = {claim.speaker} & {new.owner, old.owner}
    if _is_thing(new) and _is_thing(old):
        shortened = new.label in old.label  # "the site", "our website"
        return new.thing <= theirs or old.thing <= mine or shortened
    if _is_thing(new) or _is_thing(old):
        # "Ana's rent" and "Ana pays rent".
        return bool(new.thing & theirs or old.thing & mine) or new.owner == old.owner
    if new.thing <= theirs or old.thing <= mine:
        return True
    # One person takes over from another, and the post is what they share.
    post = "lead" in new.topics & old.topics or new.verb in words("verbs", "replace")
    shared = len(new.frame & old.frame) + len(new.names & old.names)
    return post and shared >= 1 and (not speakers or shared >= 2 or bool(new.names & old.names))


def _is_thing(gist: Gist) -> bool:
    """As against someone, or something with a name of its own."""
    return gist.thing != content_words(gist.owner) or not gist.owner.rpartition(" ")[2][:1].isupper()


def _evidence(change: _Change, old: Gist) -> float:
    new, same_subject = change.new, change.new.subject_id == old.subject_id
    mine, theirs = (g.frame | (g.thing if _is_thing(g) or not same_subject else set()) for g in (new, old))
    if change.force == "instead" and new.verb not in theirs:
        mine -= {new.verb}  # any verb will do to tell of a change
    shared = mine & theirs | (new.names | new.thing) & old.names | new.names & old.thing
    score = min(len(shared), 3) + 0.75 * min(len(change.nearby & theirs - shared), 2) * change.few
    if new.topics & old.topics - {"has"}:
        score += 1.5 if change.few else 0.5
    elif change.nearby_topics & old.topics - {"has"}:
        score += 1.25 * change.few
    score += new.relation == old.relation or (new.verb == old.verb and new.verb not in {"be", "have"})
    score += 1.5 * bool(old.names & change.nearby_names and (change.force == "instead" or not mine))
    score += 1.5 * (old.slot == "works at" and new.relation == "is with")
    score += 2 * (bool(new.slot) and content_words(new.slot) == content_words(old.slot))
    score += bool(new.units & old.units) * 0.5 + bool(old.slot and not mine and change.few) * 0.5
    # Each has details that the other lacks, so they may be about different things.
    values = 0 if new.names or new.numbers else 1
    apart = min(len(mine - theirs - old.names), len(theirs - mine - new.names - change.nearby)) - values
    if change.few and change.force != "again" and old.slot in new.topics | change.nearby_topics:
        return score
    if apart > 0 and (change.force == "again" or not change.few):
        return score - 2 * apart
    return score - (0.5 if change.force == "instead" else 1) * min(max(apart, 0), 2)
