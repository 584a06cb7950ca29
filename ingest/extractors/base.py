"""What an extractor is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import Any, Protocol

from hitherto.graph.records import Cardinality, Claim, Decision, Entity, Episode, Fact, Note, Precision
from hitherto.text.clean import clean

# Stored as the extractor's version with the facts that a caller states outright.
EXPLICIT_VERSION = "stated"


@dataclass(frozen=True, slots=True)
class EntityRef:
    """An entity as an episode names it.

    It is matched by `entity`, else by `key`, else by `text` against known names and aliases; failing all
    three, it is a new entity. Its own `aliases` are only added, so that two people can share a first name.
    """

    text: str
    type: str = ""
    aliases: tuple[str, ...] = ()
    key: str = ""  # a record's id, qualified ("order 42") if others could share it
    entity: str = ""  # the id of a known entity, if the extractor has resolved the name
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class ExtractedClaim:
    """A claim before its names are matched to entities. `Claim` explains the fields."""

    episode: str
    subject: EntityRef
    relation: str
    # An entity; a plain value; or, in an ending, None for whatever the slot holds.
    object: EntityRef | str | None
    text: str
    quote: str
    valid_from: datetime | None = None  # None: the episode's time
    valid_to: datetime | None = None
    precision: Precision = "said"
    last_period: Precision | None = None
    cardinality: Cardinality = "many"
    ends: bool = False
    current: bool = False
    cue: str = ""
    in_reply: bool = False
    planned: bool = False
    mentions: tuple[EntityRef, ...] = ()
    attributes: dict[str, Any] = field(default_factory=dict)
    ends_facts: tuple[Fact, ...] = ()  # known facts, in any slot, that the extractor is sure this one ends

    def cleaned(self) -> "ExtractedClaim":
        """Replace unstorable characters, which JSON escapes in an episode or a model's answer can produce."""
        claim: ExtractedClaim = _cleaned(self)
        mentions = tuple(map(_cleaned, self.mentions))
        return replace(claim, subject=_cleaned(self.subject), object=_cleaned(self.object), mentions=mentions)


def _cleaned(value: Any) -> Any:
    if not isinstance(value, ExtractedClaim | EntityRef):
        return value
    return replace(value, **{part.name: clean(getattr(value, part.name)) for part in fields(value)})


# A claim of the same result: its episode, and its position among that episode's claims.
ClaimRef = tuple[str, int]


@dataclass(frozen=True, slots=True)
class ExtractedVerdict:
    """An extractor's finding that a claim outdates something. A `Claim` or a `Fact` is a stored one."""

    new: ClaimRef | Claim
    old: ClaimRef | Fact
    never_true: bool = False
    tentative: bool = False  # it only marks the fact as possibly outdated


@dataclass(slots=True)
class ExtractionResult:
    """An extractor's output for one batch. It is stored whole or not at all."""

    claims: list[ExtractedClaim] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)  # synonyms that it found
    notes: list[Note] = field(default_factory=list)  # what it wants to remember about the graph
    verdicts: list[ExtractedVerdict] = field(default_factory=list)

    @property
    def drafts(self) -> list[ExtractedClaim]:
        """The earlier name of `claims`."""
        return self.claims

    @drafts.setter
    def drafts(self, claims: list[ExtractedClaim]) -> None:
        self.claims = claims


class ExtractionContext(Protocol):
    """The graph as it was before this batch."""

    def earlier(self, episode: Episode, count: int) -> list[Episode]:
        """The episodes that came just before this one in its thread, oldest first; the batch's too."""

    def entities(self, name: str) -> list[Entity]:
        """The entities with exactly this name, alias or key."""

    def similar_entities(self, text: str, limit: int) -> list[Entity]: ...

    def similar_facts(self, text: str, limit: int) -> list[Fact]:
        """The facts most like the text, ended or not, best first."""

    def later_claims(self, text: str, since: datetime, limit: int) -> list[Claim]:
        """Claims that were said after a time: all of them if few, else those most like the text."""

    def note(self, id: str) -> dict[str, Any]:
        """The graph's note of this name, or an empty dict."""

    def project_note(self, id: str) -> dict[str, Any]: ...

    def count(self, **amounts: int) -> None:
        """Add to the graph's usage counts, such as calls and tokens.

        They are kept even if the batch fails.
        """


class Extractor(Protocol):
    @property
    def version(self) -> str:
        """Stored with each claim. Re-extraction skips episodes that this version has processed."""

    @property
    def batch_size(self) -> int:
        """How many episodes to hand over at once."""

    def extract(self, episodes: Sequence[Episode], context: ExtractionContext) -> ExtractionResult:
        """Extract claims from episodes, which come in order of arrival.

        Raise `Unavailable` for an outage: the episodes wait. After any other error they are tried again
        one at a time, and in the end parked as failed, with an `ExtractionFailed`'s message as the cause.
        """


def read_ahead(extractor: Extractor, episodes: Sequence[Episode]) -> Extractor:
    """Let an extractor that takes one episode at a time prepare for a whole batch, if it can.

    An inherited `read_ahead` is not used, because what it returns would lack the subclass's changes.
    """
    method = vars(type(extractor)).get("read_ahead")
    ready: Extractor = method(extractor, episodes) if method else extractor
    return ready


def run_extractor(
    extractor: Extractor, episodes: Sequence[Episode], context: ExtractionContext
) -> ExtractionResult:
    """Call `extract`, or `read` on a user's extractor that has the method only under that earlier name."""
    method = getattr(extractor, "extract" if hasattr(extractor, "extract") else "read")
    result: ExtractionResult = method(episodes, context)
    return result
