"""Reads English prose. The judge decides which sentences assert something, and the grammar rewords them.

A rewording is kept only if the judge finds it faithful. Whatever is left is kept in the speaker's own words.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from hitherto.graph.records import Episode
from hitherto.ingest.extractors.base import EntityRef, ExtractedClaim
from hitherto.ingest.extractors.rules.coreference import CoreferenceState
from hitherto.ingest.extractors.rules.own_words import (
    excerpt,
    own_words,
    statements,
    without_trailing_question,
)
from hitherto.ingest.extractors.rules.pretence import in_earnest
from hitherto.ingest.extractors.rules.rewording import Rewording, introductions, reword
from hitherto.ingest.extractors.rules.subjects import main_topic, quoted_voice, topic_of
from hitherto.ingest.extractors.rules.tense import borrow_date, settle_dates, share_dates, tensed_kind
from hitherto.models.judge.inputs import Kind, Utterance, passages
from hitherto.models.protocols import Judge
from hitherto.text.english.clauses import Clause, clause_texts
from hitherto.text.english.parser import parse
from hitherto.text.english.sentences import Sentence

# The chance of asserting something that a sentence needs. Talk between people is mostly small talk.
_ASSERTS, _ASSERTS_IN_REPLY = 0.15, 0.5
# An event can never be ended, so a sentence that might tell of a state is taken for one.
_LASTS = 0.35
_FAITHFUL = 0.6
_MAX_CLAUSES = 4  # the grammar seldom gets every part of a longer sentence right
_FIELD = re.compile(r"\w[\w ]{0,28}: [A-Z$£€\d]\S*(?: \S+){0,4}")  # a line such as "Warranty: 3 years"
# The line above a document's passage: a trail of headings, or the name that `sync` gives to a commit.
_PASSAGE_TITLE = re.compile(r"›|@[0-9a-f]{12}$")


def read_prose(
    sentences: Iterable[Sentence],
    episode: Episode,
    names: CoreferenceState,
    judge: Judge,
    in_reply: bool = False,
) -> list[ExtractedClaim]:
    sentences = in_earnest(sentences) if names.in_chat else list(sentences)
    following, reader = iter(sentences), _Reader(episode, names, judge, in_reply)
    claims = [
        claim
        for texts in judged_passages(sentences)
        for claim in reader.read(list(islice(following, len(texts))), texts)
    ]
    return list({(c.subject.text, c.relation, c.text): c for c in claims}.values())


def judged_passages(sentences: Iterable[Sentence]) -> Iterator[list[str]]:
    """The sentences as the judge is given them."""
    return passages(f'"{sentence.text}"' if sentence.quoted else sentence.text for sentence in sentences)


def _choose_kind(chances: dict[Kind, float], least: float) -> Kind:
    asserts = 1 - chances["nothing"]
    if asserts < least:
        return "nothing"
    lasts = chances["state"] + chances["plan"] >= _LASTS * asserts
    choices: tuple[Kind, Kind] = ("state", "plan") if lasts else ("event", "past")
    return max(choices, key=chances.__getitem__)


class _Reader:
    def __init__(self, episode: Episode, names: CoreferenceState, judge: Judge, in_reply: bool) -> None:
        self._episode, self._names, self._judge = episode, names, judge
        self._in_reply = in_reply
        self._before: list[Clause] = []  # the last sentence that was not quoted speech

    def read(self, passage: list[Sentence], texts: list[str]) -> list[ExtractedClaim]:
        """Each claim's cue is the whole passage, which is what the judge compares with older facts."""
        kinds = self._kinds(texts)
        if not self._names.in_chat:
            kinds = [
                "state" if _FIELD.fullmatch(text) else kind for text, kind in zip(texts, kinds, strict=True)
            ]
        elif set(kinds) == {"nothing"} and not any(sentence.quoted for sentence in passage):
            return []
        claims = []
        for sentence, clauses, kind in zip(passage, self._parse(passage), kinds, strict=True):
            if clauses and not sentence.quoted:
                claims += self._sentence(clauses, kind, self._names)
                self._before = clauses
            elif clauses and (voice := quoted_voice(self._before, self._names)):
                claims += self._sentence(clauses, self._kinds([sentence.text])[0], voice)
        return [replace(claim, cue=" ".join(texts), in_reply=self._in_reply) for claim in claims]

    def _kinds(self, texts: list[str]) -> list[Kind]:
        least = _ASSERTS_IN_REPLY if self._in_reply else _ASSERTS
        return [_choose_kind(chances, least) for chances in self._judge.kinds(texts)]

    def _parse(self, passage: list[Sentence]) -> list[list[Clause]]:
        said = self._episode.local_time
        parsed = [parse(sentence, said, formal=not self._names.in_chat) for sentence in passage]
        every = [clause for clauses in parsed for clause in clauses]
        for clause in every:
            settle_dates(clause, said)
        share_dates(every, said)
        borrow_date(every)
        return parsed

    def _sentence(self, clauses: list[Clause], kind: Kind, names: CoreferenceState) -> list[ExtractedClaim]:
        asserted = self._asserted(clauses, kind)
        reworded: dict[Clause, list[Rewording]] = {}
        introduced: list[Rewording] = []
        topics: dict[Clause, EntityRef] = {}
        for clause in clauses:
            topics[clause] = topic_of(clause, next(reversed(topics.values()), None), names)
            found = (
                reword(clause, asserted[clause], clauses, names, self._episode) if clause in asserted else []
            )
            if (len(clauses) <= _MAX_CLAUSES or _has_known_relation(found)) and self._faithful(
                found, clause, names
            ):
                reworded[clause] = found
            if asserted:
                people = introductions(clause, names, self._episode, found)
                introduced += [each for each in people if self._faithful([each], clause, names)]
            names.meet(clause)
        missed = [clause for clause in asserted if clause not in reworded]
        kept = _kept_verbatim(clauses, missed, bool(reworded))
        parts = [part for part in statements(kept, topics) if not set(part).isdisjoint(missed)]
        quoted = {clause for part in parts for clause in part}
        found = [
            each
            for clause, some in reworded.items()
            for each in some
            if clause not in quoted or each.known_relation
        ]
        claims = [each.claim for each in (*found, *introduced)]
        for part in parts:
            kinds = [asserted[clause] for clause in part if clause in asserted]
            subject = main_topic(sorted(part, key=lambda clause: clause not in missed), topics, names)
            chosen = kind if kind in kinds else kinds[0]
            claims.append(own_words(part, clauses, chosen, subject, names, self._episode))
        return claims

    def _asserted(self, clauses: list[Clause], kind: Kind) -> dict[Clause, Kind]:
        """The clauses that carry what the sentence asserts, each with its own kind."""
        if kind == "nothing":
            return {}
        likely = list(filter(_may_assert, clauses)) or clauses
        kinds: dict[Clause, Kind] = dict.fromkeys(likely, kind)
        if len(likely) > 1 and len(clauses) <= _MAX_CLAUSES:
            own = dict(zip(clauses, self._kinds(clause_texts(clauses)), strict=True))
            kinds = {clause: own[clause] for clause in likely if own[clause] != "nothing"} or kinds
        return {c: tensed_kind(c, each, self._episode.local_time) for c, each in kinds.items()}

    def _faithful(self, rewordings: Sequence[Rewording], clause: Clause, names: CoreferenceState) -> bool:
        """The source takes in the sentence that a pronoun was resolved from."""
        pronoun = clause.actor.tokens[0].word if clause.actor else ""
        before = self._before[0].sentence.text if self._before and pronoun in {"it", "its"} else ""
        text = " ".join(
            filter(None, dict.fromkeys([names.introduced_by(pronoun), before, clause.sentence.text]))
        )
        source = Utterance(names.speaker.text if names.in_chat else "", text)
        sentences = {sentence for each in rewordings for sentence in (each.claim.text, each.implied)}
        return bool(rewordings) and all(
            self._judge.fidelity(sentence, source) >= _FAITHFUL for sentence in sorted(sentences - {"", text})
        )


def _kept_verbatim(sentence: list[Clause], missed: list[Clause], partly_reworded: bool) -> list[Clause]:
    """The clauses to keep in the speaker's own words, so that nothing particular is lost."""
    if not missed or _PASSAGE_TITLE.search(sentence[0].sentence.text):
        return []
    tokens = [token for clause in sentence for token in clause.tokens]
    if len(tokens) == 1 and tokens[0].tag != "contact":  # a heading, or an interjection
        return []
    if partly_reworded and not any(map(_says_more, missed)):
        return []  # a remark on what was reworded
    if partly_reworded and (part := excerpt(sentence, missed)):
        return part
    return without_trailing_question(sentence, missed[-1])


def _may_assert(clause: Clause) -> bool:
    """In a run-on sentence the parser cannot tell whether an "I am" stands by itself. The judge can."""
    runs_on = not clause.links and clause.actor is not None and clause.actor.pronoun == "i"
    return (clause.verb is not None and (clause.real or runs_on)) or clause.is_particular


def _says_more(clause: Clause) -> bool:
    """Whether it tells of something, where "that fixed it" and "what a day" only remark."""
    nouns = sum(token.tag == "noun" for token in clause.tokens)
    own_subject = any(token.tag == "noun" for token in clause.subject)
    return clause.is_particular or "i" in clause.wording or (clause.real and (own_subject or nouns > 1))


def _has_known_relation(rewordings: Sequence[Rewording]) -> bool:
    return any(each.known_relation for each in rewordings)
