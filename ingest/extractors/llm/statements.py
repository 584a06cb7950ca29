"""One view of stored facts, stored claims and a batch's claims, and how close two of them are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import cached_property

from hitherto.graph.ids import fold_name
from hitherto.graph.records import Claim, Fact
from hitherto.ingest.extractors.base import ClaimRef, EntityRef, ExtractedClaim
from hitherto.ingest.extractors.llm.claims import PAST, PLANNED, PLANNED_END, CandidateClaim
from hitherto.ingest.extractors.llm.vocabulary import Vocabulary
from hitherto.ingest.extractors.llm.word_forms import figures
from hitherto.models.similarity import Similarity
from hitherto.text.quotes import stems

_MAX_COMPARED = 25  # long documents make too many claims to embed for every question
_MAX_SHOWN = 260  # characters of a sentence, which leaves room for its date


@dataclass(frozen=True, eq=False)
class Statement:
    source: Fact | Claim | ExtractedClaim
    relation: str  # the name that stands for it and its synonyms
    episodes: tuple[str, ...]
    start: datetime
    said: datetime  # a fact does not say, so its start stands in
    utc_offset: int
    ref: ClaimRef = ("", 0)  # of a claim of this batch

    @cached_property
    def subject(self) -> str:
        return fold_name(_text(self.source.subject))

    @cached_property
    def object(self) -> str:
        return fold_name(_text(self.source.object))

    @property
    def slot(self) -> tuple[str, str]:
        return self.subject, self.relation

    @cached_property
    def gist(self) -> str:
        """The sentence without a leading name, which makes all that is said of one person look alike."""
        name = re.escape(_text(self.source.subject).split("'s ")[0])
        is_person = name[:1].isupper()
        return (
            re.sub(rf"^(?:The )?{name}(?:['’]s)?:? ", "", self.source.text) if is_person else self.source.text
        )

    @cached_property
    def stems(self) -> set[str]:
        return {word for word in stems(self.source.text) if len(word) > 3 or not word.isascii()}

    @cached_property
    def figures(self) -> set[str]:
        return figures(self.source.text)

    @property
    def ends(self) -> bool:
        return not isinstance(self.source, Fact) and self.source.ends

    @property
    def stops(self) -> bool:
        """It says that its relation and object do not hold, or will not."""
        return self.ends or self.source.relation.endswith(PLANNED_END)

    @property
    def is_aside(self) -> bool:
        """It is kept out of its relation's slot."""
        return self.source.relation.endswith((PAST, PLANNED, PLANNED_END))

    @property
    def is_single(self) -> bool:
        return self.source.cardinality == "single"

    @property
    def is_event(self) -> bool:
        return self.source.cardinality == "event"

    def dated(self) -> str:
        """The sentence with its date, as the model is shown it."""
        day = self.start.astimezone(timezone(timedelta(seconds=self.utc_offset))).date()
        if self.source.planned:
            label = "a plan, said " if self.source.precision == "said" else "planned for "
            return f"{self.source.text[:_MAX_SHOWN]} ({label}{day})"
        return f"{self.source.text[:_MAX_SHOWN]} ({day})"


def of_candidate(candidate: CandidateClaim, position: int) -> Statement:
    claim, episode = candidate.claim, candidate.grounded.episode
    start, ref = claim.valid_from or episode.at, (episode.id, position)
    return Statement(claim, candidate.relation, (episode.id,), start, episode.at, episode.utc_offset, ref)


def of_stored(record: Fact | Claim, vocabulary: Vocabulary) -> Statement:
    name = record.relation.removesuffix(PAST).removesuffix(PLANNED).removesuffix(PLANNED_END)
    relation, start = vocabulary.relation(name), record.valid_from
    if isinstance(record, Fact):
        return Statement(record, relation, record.episodes, start, start, record.utc_offset)
    return Statement(record, relation, (record.episode,), start, record.said_at, record.utc_offset)


def closeness(
    news: Statement, hint: str, others: Sequence[Statement], similarity: Similarity
) -> dict[Statement, float]:
    """Roughly a cosine, raised for a shared slot, object or words. `hint` is what the news is said to end."""
    asked = (news.stems | stems(hint)) - stems(news.subject)
    # Search has chosen the stored facts already, so only the batch's own claims are thinned out.
    own = [other for other in others if not isinstance(other.source, Fact)]
    own.sort(key=lambda other: (other.slot != news.slot, -len(asked & other.stems)))
    nearest = [*(other for other in others if isinstance(other.source, Fact)), *own[:_MAX_COMPARED]]
    gists = [other.gist for other in nearest]
    cosines = zip(*(similarity.between(text, gists) for text in (news.gist, hint) if text), strict=True)
    return {
        other: round(max(cosine), 4)
        + 0.1 * (other.slot == news.slot)
        + 0.3 * bool(news.object and news.object in (other.object, other.subject))
        + 0.05 * min(len(asked & other.stems), 3)
        for other, cosine in zip(nearest, cosines, strict=True)
    }


def _text(name: EntityRef | str | None) -> str:
    return name.text if isinstance(name, EntityRef) else name or ""
