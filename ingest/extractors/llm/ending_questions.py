"""Decides what a batch outdates. Rules decide what is exact, and the model's word on the rest is final."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from hitherto.graph.procedures import is_procedure
from hitherto.graph.records import Claim, Episode, Fact
from hitherto.ingest.extractors.base import ExtractedClaim, ExtractedVerdict, ExtractionContext
from hitherto.ingest.extractors.llm.claims import CandidateClaim
from hitherto.ingest.extractors.llm.multiple_choice import MAX_OPTIONS, MAX_QUESTIONS, Question
from hitherto.ingest.extractors.llm.statements import Statement, closeness, of_candidate, of_stored
from hitherto.ingest.extractors.llm.vocabulary import Vocabulary
from hitherto.ingest.extractors.llm.word_forms import has_form
from hitherto.models.similarity import Similarity
from hitherto.text.quotes import stems

# The closeness at which a fact is offered: to a change, and to any claim that may revise a figure or a plan.
# An ending that matches nothing is offered the closest facts, however far they are.
_CLOSE_TO_CHANGE, _CLOSE_TO_REVISION = 0.4, 0.5
_BEHIND_CLOSEST = 0.3  # a fact that trails the closest by more than this is left out
_CLOSE_TO_REPEAT = 0.8  # from here on, news with the same figures may be older words said again
_CLOSE_TO_UPDATE = 0.7  # from here on, another figure or a rival value is likely to be an update
_MAX_CONSIDERED = 2 * MAX_QUESTIONS  # more than a call holds, so that the likeliest can be chosen
_AROUND_QUOTE = 70  # characters on each side, where "now" or "instead" tells a change from a slip
_SEARCHED, _LATER = 30, 12
_SENTENCE_END = re.compile(r"[.!?]\s|[\n。]")


@dataclass
class _News:
    """A claim that may outdate something: one of the batch, or a stored one that was said later."""

    statement: Statement
    quote: str
    hint: str = ""  # what the model said that it ends
    is_change: bool = True
    is_settled: bool = True
    corrects: bool = False
    denies: bool = False
    considered: bool = False
    closeness: float = 0.0  # of the closest fact that it is asked about
    seems_update: bool = False
    matched: list[Statement] = field(default_factory=list)  # outdated without a question
    question: Question[Statement] | None = None

    @property
    def is_outright(self) -> bool:
        return self.statement.stops or self.corrects or bool(self.hint)

    @property
    def is_unasked(self) -> bool:
        return not self.question.answered if self.question else not self.considered

    @property
    def outdated(self) -> list[Statement]:
        return [*self.matched, *(self.question.chosen if self.question else ())]

    def only_doubts(self, old: Statement) -> bool:
        return bool(self.question and self.question.unsure) and not self.corrects and old not in self.matched


class EndingQuestions:
    def __init__(
        self,
        candidates: Sequence[CandidateClaim],
        context: ExtractionContext,
        vocabulary: Vocabulary,
        similarity: Similarity,
        version: str,
    ) -> None:
        self._context = context
        self._vocabulary = vocabulary
        self._similarity = similarity
        self._own = _news_of(candidates)
        self._statements = [news.statement for news in self._own]
        self._asked: list[_News] = []
        self._later: list[_News] = []
        for place in sorted(range(len(self._own)), key=lambda place: not self._own[place].is_outright):
            if len(self._asked) < _MAX_CONSIDERED:
                self._consider(self._own[place], self._before(place))
        self._consider_later(version)

    def questions(self, urgent: bool) -> list[Question[Statement]]:
        """With `urgent`, those about explicit endings and likely updates; else the rest, closest first."""
        asked = [news for news in self._asked if (news.is_outright or news.seems_update) == urgent]
        asked.sort(key=lambda news: (not news.is_outright, 0 if urgent else -news.closeness))
        return [news.question for news in asked if news.question]

    def claims(self) -> list[ExtractedClaim]:
        """The batch's claims, in their order."""
        return [_as_decided(news) for news in self._own]

    def verdicts(self) -> list[ExtractedVerdict]:
        return [
            ExtractedVerdict(
                news.statement.source if isinstance(news.statement.source, Claim) else news.statement.ref,
                old.source if isinstance(old.source, Fact) else old.ref,
                never_true=news.corrects or (news.denies and (old.is_event or old.source.planned)),
                tentative=news.only_doubts(old),
            )
            for news in (*self._own, *self._later)
            for old in news.outdated
            if not _is_displaced(old, news)
        ]

    def _before(self, place: int) -> list[Statement]:
        """The stored facts that are like a claim, and the batch's claims that were said before it."""
        news = self._own[place]
        query = f"{news.statement.source.text} {news.hint}".strip()
        facts = [fact for fact in self._context.similar_facts(query, _SEARCHED) if not is_procedure(fact)]
        own = [s for n, s in enumerate(self._statements) if (s.said, n) < (news.statement.said, place)]
        return [*(of_stored(fact, self._vocabulary) for fact in facts), *own]

    def _consider_later(self, version: str) -> None:
        """Older words may arrive after those that outdate them."""
        later: dict[str, Claim] = {}
        for old in [s for s in self._statements if not s.ends][:MAX_QUESTIONS]:
            found = self._context.later_claims(old.source.text, old.said, _LATER)
            # A claim with a cue is the built-in judge's, and another extractor's is yet to be read again.
            later |= {
                claim.id: claim for claim in found if not claim.cue and claim.extractor.startswith(version)
            }
        for claim in later.values():
            if len(self._asked) < _MAX_CONSIDERED:
                news = _News(of_stored(claim, self._vocabulary), claim.quote)
                self._later.append(news)
                self._consider(news, [old for old in self._statements if old.said < claim.said_at])

    def _consider(self, news: _News, earlier: list[Statement]) -> None:
        new, news.considered = news.statement, True
        standing = {old.dated(): old for old in reversed(earlier) if _is_open(old, new)}.values()
        named = [old for old in standing if _is_named(old, new)]
        needing_link = [old for old in named if _needs_link(old, news)]
        news.matched = needing_link if len(needing_link) == 1 else []
        handled = [
            old
            for old in standing
            if old in news.matched or (old not in needing_link and _is_handled(old, news, bool(named)))
        ]
        scores = closeness(new, news.hint, [old for old in standing if old not in handled], self._similarity)
        found = any(old.object != new.object or new.stops for old in handled)
        ranked = sorted(scores, key=lambda old: (not _is_rival(old, new), -scores[old], old.dated()))
        sure = [*needing_link, *(old for old in ranked if _depends_on(old, handled, new))]
        offered = [old for old in ranked if old in sure or _may_end(old, news, scores[old], found)]
        least = max((scores[old] for old in offered), default=0) - _BEHIND_CLOSEST
        if not news.is_outright:
            offered = [old for old in offered if scores[old] >= least or _is_rival(old, new) or old in sure]
        if offered:
            self._ask(news, {old: scores[old] for old in offered[:MAX_OPTIONS]}, earlier)

    def _ask(self, news: _News, offered: dict[Statement, float], earlier: list[Statement]) -> None:
        new = news.statement
        rivals = [old for old in offered if _figures_differ(old, new) or _is_rival(old, new)]
        news.closeness = max(offered.values())
        news.seems_update = any(offered[old] >= _CLOSE_TO_UPDATE for old in rivals)
        about, options = f"{new.dated()} Source: {news.quote}", [(old.dated(), old) for old in offered]
        news.question = Question("ends", about, options, self._repeated(new, earlier, rivals))
        self._asked.append(news)

    def _repeated(self, new: Statement, earlier: list[Statement], rivals: list[Statement]) -> str:
        """What the news seems to say again, from before an option that has another figure or object."""
        if new.stops or not rivals:
            return ""
        latest = max(old.said for old in rivals)
        older = [old for old in earlier if old.said < latest and not old.stops and _agree(old, new)]
        scores = closeness(new, "", older, self._similarity)
        closest = max(scores, key=lambda old: (scores[old], old.dated()), default=None)
        return closest.dated() if closest and scores[closest] >= _CLOSE_TO_REPEAT else ""


def _news_of(candidates: Sequence[CandidateClaim]) -> list[_News]:
    counts: Counter[str] = Counter()
    found = []
    for candidate in candidates:
        claim, reported = candidate.claim, candidate.grounded.reported
        found.append(
            _News(
                of_candidate(candidate, counts[claim.episode]),
                _with_surroundings(claim.quote, candidate.grounded.episode),
                reported.ends,
                candidate.is_change,
                candidate.is_settled,
                reported.corrects,
                denies=reported.state == "denied",
            )
        )
        counts[claim.episode] += 1
    return found


def _with_surroundings(quote: str, episode: Episode) -> str:
    """The quotation with the nearest words of its own sentence."""
    before, found, after = episode.content.partition(quote)
    if not found or episode.kind == "json":
        return quote
    near = before[-_AROUND_QUOTE - 2 :]  # with room for a sentence's end; the rest may be a whole document
    lead, tail = _SENTENCE_END.split(near)[-1], _SENTENCE_END.split(after, 1)[0]
    if len(lead) > _AROUND_QUOTE:
        lead = lead[-_AROUND_QUOTE:].split(" ", 1)[-1]
    if len(tail) > _AROUND_QUOTE:
        tail = tail[:_AROUND_QUOTE].rsplit(" ", 1)[0]
    return f"{lead}{quote}{tail}".strip()


def _as_decided(news: _News) -> ExtractedClaim:
    """A cue sends a claim to the built-in judge, so only one that was never asked about keeps it."""
    claim = news.statement.source
    assert isinstance(claim, ExtractedClaim)
    if news.is_unasked:
        return claim
    offered = [old for _, old in news.question.options] if news.question else []
    ended = [old for old in news.outdated if not news.only_doubts(old)]
    spared = [old for old in offered if old not in ended and _is_rival(old, news.statement)]
    # As a single value it would displace a fact that the model says it stands beside.
    beside = claim.cardinality == "single" and not (claim.ends or news.is_settled) and bool(spared)
    return replace(claim, cue="", cardinality="many" if beside else claim.cardinality)


def _is_displaced(old: Statement, news: _News) -> bool:
    """Whether it ends by cardinality alone. With no link, declaring the relation many-valued undoes that."""
    new = news.statement
    if isinstance(new.source, Claim) or new.ends or news.corrects or old.source.planned:
        return False
    both_single = old.is_single and _as_decided(news).cardinality == "single"
    return both_single and old.slot == new.slot and old.object != new.object and old.start < new.start


def _is_open(old: Statement, new: Statement) -> bool:
    end = old.source.valid_to
    return (
        not old.ends
        and old.episodes != new.episodes
        and (old.source.planned or old.start <= max(new.start, new.said))
        and (end is None or end > max(min(new.start, new.said), old.start))
    )


def _is_named(old: Statement, new: Statement) -> bool:
    """Whether the news has its subject, relation and object, or stops whatever its slot holds."""
    whatever = new.stops and not new.object and old.is_single and not old.source.planned
    clears = whatever and (new.source.object is None or not new.ends)
    return old.slot == new.slot and (old.object == new.object or clears)


def _needs_link(old: Statement, news: _News) -> bool:
    """Whether news that names it outdates it in a way that the timeline function cannot see."""
    new = news.statement
    if old.stops:  # a planned end, which is over once it has come about
        return new.ends
    if new.stops and not new.ends:
        return new.start > new.said
    if new.ends:
        return old.source.planned or news.corrects or (news.denies and old.is_event)
    # A plan with no date is over once it has one, or has been carried out.
    return old.is_aside and old.source.planned and not new.is_aside


def _is_handled(old: Statement, news: _News, named: bool) -> bool:
    """Whether the timeline function settles the pair: an exact ending, a restatement or a replacement."""
    new = news.statement
    if old.slot != new.slot or old.stops != (new.stops and not new.ends):
        return False
    if new.ends:
        return named
    if old.object == new.object:
        # A plan with no date starts when it is said, so saying it again does not move it.
        moved = old.source.planned and new.source.planned and new.start not in (old.start, new.said)
        return not (moved or _figures_differ(old, new))
    # A plan is not displaced by a later one: it must be called off.
    return news.is_settled and old.is_single and new.is_single and not (news.corrects or old.source.planned)


def _is_rival(old: Statement, new: Statement) -> bool:
    lasting = not (old.is_event or new.is_event or new.is_aside)
    return old.slot == new.slot and lasting and (old.is_single or new.is_single)


def _depends_on(old: Statement, handled: list[Statement], new: Statement) -> bool:
    """Whether it names what the news replaces, as "rents a flat in Leeds" does when its subject moves."""
    if old.is_event or old.is_aside or old.subject != new.subject:
        return False
    names = [stems(other.object) for other in handled if other.object != new.object or new.stops]
    said = stems(old.source.text)
    return any(name and all(has_form(word, said) for word in name) for name in names)


def _figures_differ(old: Statement, new: Statement) -> bool:
    return bool(old.figures - new.figures and new.figures - old.figures)


def _agree(old: Statement, new: Statement) -> bool:
    if shared := old.figures & new.figures:
        return shared in (old.figures, new.figures)
    return old.slot == new.slot and old.object == new.object


def _may_end(old: Statement, news: _News, score: float, found: bool) -> bool:
    """`found` says that rules have already found what the news puts an end to."""
    new = news.statement
    if _is_rival(old, new):
        return True
    if score >= _CLOSE_TO_REVISION and (old.source.planned or _figures_differ(old, new)):
        return True
    if new.is_aside and new.start == new.said and not old.source.planned:
        return False  # a plan with no date may come to nothing, and an undated past is over already
    if old.is_event and not old.source.planned:
        return (news.corrects or news.denies) and score >= _CLOSE_TO_CHANGE
    if news.is_outright and not found:
        return True
    if news.is_change:
        return score >= _CLOSE_TO_CHANGE
    return bool(new.object) and old.object == new.object and score >= _CLOSE_TO_REVISION
