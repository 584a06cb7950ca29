"""What a store keeps.

Episodes, threads, claims, mentions and decisions are the source of truth. Chunks, facts, entities, aliases,
summaries and vectors are computed from them. Times are aware and in UTC. A text field that does not apply is
"", so that it can be matched by equality in every store.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from typing import Any, ClassVar, Literal

from hitherto.text.precision import Precision as Precision

EpisodeKind = Literal["message", "text", "json", "fact"]

# single: the object replaces the slot's other single objects. many: it lasts until a claim ends it.
# event: it happened, and never ends.
Cardinality = Literal["single", "many", "event"]

# What later words do to a fact: give it another value, end it, or show that it was never true.
Verdict = Literal["", "replace", "end", "retract"]

DecisionKind = Literal[
    "merge", "synonym", "cardinality", "volatility", "retraction", "confirmation", "dismissal"
]
# The decisions that are about what certain episodes said, and go when those are deleted.
EPISODE_DECISIONS: tuple[DecisionKind, ...] = ("retraction", "confirmation", "dismissal")

# The object id of an ending that ends whatever the slot holds.
ANY_OBJECT = "*"


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """Anything stored in a graph. Its id is unique among the records of its kind there."""

    # Tables, labels, exports, the change feed and the audit log use this name, so it can never change.
    stored_as: ClassVar[str]

    id: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Episode(Record):
    """What came in, verbatim."""

    stored_as = "Episode"

    kind: EpisodeKind
    content: str
    at: datetime
    recorded_at: datetime
    sequence: int = 0  # order of arrival in the graph
    utc_offset: int = 0  # seconds; decides what "yesterday" meant
    role: str = ""
    speaker: str = ""
    thread: str = ""
    origin: str = ""  # the agent or channel that it came through
    metadata: dict[str, Any] = field(default_factory=dict)
    valid_to: datetime | None = None  # when its document stopped saying it
    superseded_at: datetime | None = None  # when we learned that

    @property
    def local_time(self) -> datetime:
        return self.at.astimezone(timezone(timedelta(seconds=self.utc_offset)))

    @property
    def voice(self) -> str:
        """Who said it: the speaker, or the role if there is no speaker."""
        return self.speaker or self.role.title()


@dataclass(frozen=True, slots=True, kw_only=True)
class Thread(Record):
    """One conversation. The first episode that names it creates it, if nothing else has."""

    stored_as = "Thread"

    recorded_at: datetime
    updated_at: datetime  # when an episode was last added
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Chunk(Record):
    """A piece of an episode that is short enough to embed."""

    stored_as = "Chunk"

    episode: str
    position: int
    text: str
    kind: EpisodeKind
    at: datetime
    recorded_at: datetime
    sequence: int
    utc_offset: int = 0
    role: str = ""
    speaker: str = ""
    thread: str = ""
    valid_to: datetime | None = None
    superseded_at: datetime | None = None

    @property
    def search_text(self) -> str:
        """The text with its speaker, so that "I" can be found under a name."""
        return f"{self.speaker}: {self.text}" if self.speaker else self.text


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim(Record):
    """One thing that an episode says."""

    stored_as = "Claim"

    episode: str
    position: int
    subject: str
    subject_id: str
    relation: str
    object: str
    object_id: str  # an entity's id, or `name_id` of a plain value
    text: str  # a sentence that stands alone
    quote: str  # the passage, verbatim
    said_at: datetime
    valid_from: datetime  # for an ending, when the fact stops
    recorded_at: datetime
    valid_to: datetime | None = None
    withdrawn_at: datetime | None = None  # when re-extraction of the episode replaced it
    cardinality: Cardinality = "many"
    ends: bool = False
    # The claim is still true at `said_at`, which overrules earlier claims about the time in between.
    current: bool = False
    # Set if the judge is to compare it with older facts. It is the passage around `quote`, or what the claim
    # seems to end, in words.
    cue: str = ""
    in_reply: bool = False  # it answers another person, so its words may lean on theirs
    link_of: str = ""  # on an ending of a fact in another slot: the claim whose words end it
    precision: Precision = "said"
    utc_offset: int = 0
    speaker: str = ""
    extractor: str = ""
    attributes: dict[str, Any] = field(default_factory=dict)
    source_valid_to: datetime | None = None  # copies of its episode's `valid_to` and `superseded_at`
    source_superseded_at: datetime | None = None
    verdict: Verdict = ""  # on a link: what the judge found
    tentative: bool = False  # on a link: the verdict is only likely, so it marks the fact and ends nothing
    planned: bool = False  # it tells of a plan
    mentions: tuple[str, ...] = ()  # the ids of further entities that the sentence names
    # Set if the source named the last day, month or year in which it held, as "until March" does. Its end
    # (`valid_to`, or an ending's `valid_from`) is then the first moment after that period.
    last_period: Precision | None = None

    @property
    def order(self) -> tuple[datetime, datetime, str, int, str]:
        """Its place among the claims of a slot."""
        return self.valid_from, self.said_at, self.episode, self.position, self.id


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact(Record):
    """An interval over which claims agree: true from `valid_from` until just before `valid_to`."""

    stored_as = "Fact"

    subject: str
    subject_id: str
    relation: str
    object: str
    object_id: str
    text: str
    valid_from: datetime
    recorded_at: datetime
    # Earliest first; the first gives the fact its wording. Of many, only the first, the latest and those that
    # settle its id and its end are listed.
    claims: tuple[str, ...]
    episodes: tuple[str, ...]  # those of `claims`
    valid_to: datetime | None = None
    superseded_at: datetime | None = None
    ended_by: str = ""  # a claim, or the decision that retracted it
    cardinality: Cardinality = "many"
    precision: Precision = "said"
    utc_offset: int = 0
    attributes: dict[str, Any] = field(default_factory=dict)
    planned: bool = False  # every claim for it tells of a plan
    mentions: tuple[str, ...] = ()  # the ids of further entities that its claims name
    doubted_by: tuple[str, ...] = ()  # the tentative links that mark it as possibly outdated, earliest first
    doubted_from: datetime | None = None  # the time of the earliest
    end_precision: Precision | None = None  # None while it has no end
    end_inclusive: bool = False  # `valid_to` is the first moment after the period that the source named
    end_offset: int | None = None  # the zone in which the end was given, if it is not `utc_offset`
    unlisted: int = 0  # how many more claims it has than `claims` lists; each has a `Support`

    def __post_init__(self) -> None:
        if self.valid_to and not self.end_precision:  # the first format kept none
            object.__setattr__(self, "end_precision", "moment")

    @property
    def claim_count(self) -> int:
        return len(self.claims) + self.unlisted

    @property
    def occasions(self) -> int:
        """About how many episodes state it: each claim that is not listed counts as one."""
        return len(self.episodes) + self.unlisted

    @property
    def local_start(self) -> datetime:
        return self.valid_from.astimezone(timezone(timedelta(seconds=self.utc_offset)))

    @property
    def local_end(self) -> datetime | None:
        offset = self.utc_offset if self.end_offset is None else self.end_offset
        return self.valid_to and self.valid_to.astimezone(timezone(timedelta(seconds=offset)))

    def holds_at(self, time: datetime) -> bool:
        return self.valid_from <= time and (self.valid_to is None or time < self.valid_to)

    def is_doubted_at(self, time: datetime) -> bool:
        return self.doubted_from is not None and self.doubted_from <= time and self.holds_at(time)

    @property
    def never_held(self) -> bool:
        """It covers no time, as when it was retracted or called off."""
        return self.valid_to == self.valid_from


@dataclass(frozen=True, slots=True, kw_only=True)
class Support(Record):
    """The claim with this id is one of a fact's, though the fact has too many to list it."""

    stored_as = "Support"

    fact: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Mention(Record):
    """One episode's use of a name for an entity."""

    stored_as = "Mention"

    episode: str
    entity: str
    name: str
    at: datetime
    recorded_at: datetime
    type: str = ""
    key: str = ""  # the id that a JSON record gave it
    aliases: tuple[str, ...] = ()
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Entity(Record):
    """A person, place or thing, built from its mentions."""

    stored_as = "Entity"

    name: str
    named_by: str  # the episode that gave the name
    at: datetime  # of the earliest mention
    recorded_at: datetime
    type: str = ""
    key: str = ""
    aliases: tuple[str, ...] = ()
    attributes: dict[str, Any] = field(default_factory=dict)

    @property
    def search_text(self) -> str:
        return ", ".join((self.name, *self.aliases))


@dataclass(frozen=True, slots=True, kw_only=True)
class Alias(Record):
    """Finds an entity by `name_id` of one of its names."""

    stored_as = "Alias"

    name_id: str
    entity: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Decision(Record):
    """A dated correction that the timeline function reads along with the claims.

    | kind        | subject    | target                                                            |
    | merge       | entity id  | the entity that it becomes part of                                |
    | synonym     | relation   | the relation that it means                                        |
    | cardinality | relation   | "single" or "many"                                                |
    | volatility  | relation   | "volatile" or "stable"                                            |
    | retraction  | entity id  | object id; `relation`, `episodes` and `extractors` say whose claims |

    A confirmation makes tentative links sure, and a dismissal sets them aside. Both name the links as a
    retraction names claims, so their `episodes` are those of the later words.
    """

    stored_as = "Decision"

    kind: DecisionKind
    subject: str
    target: str
    recorded_at: datetime
    undone_at: datetime | None = None
    relation: str = ""
    episodes: tuple[str, ...] = ()
    extractors: tuple[str, ...] = ()
    claims: tuple[str, ...] = ()  # the links ruled on, or the retracted claims (whose links go with them)


@dataclass(frozen=True, slots=True, kw_only=True)
class Dependency(Record):
    """A claim of `episode` took a name or an ended fact from `source`, and is deleted along with it."""

    stored_as = "Reliance"

    source: str
    episode: str
    claim: str


SummaryKind = Literal["entity", "user", "topic", "incident", "observation", "community", "month"]

# The others are looked up by their subject, and need no vector.
EMBEDDED_SUMMARIES: tuple[SummaryKind, ...] = ("topic", "incident", "observation", "community", "month")


@dataclass(frozen=True, slots=True, kw_only=True)
class SummaryRecord(Record):
    """A summary. All its text is in `sentences` and `prose`, which `summaries.py` explains.

    | kind        | subject                                  | what it is                              |
    | entity      | entity id                                | what is true of it                      |
    | user        | `name_id` of a speaker                   | who they are                            |
    | topic       | thread id                                | episodes `first` to `last` of a thread  |
    | incident    | thread id, or ""                         | a report of trouble, in episode `first` |
    | observation | entity id for a habit, "" for incidents  | something that keeps happening          |
    | community   | ""                                       | entities that belong together           |
    | month       | such as "2025-03"                        | that month, as far as `at`              |
    """

    stored_as = "Digest"

    kind: SummaryKind
    subject: str
    sentences: tuple[dict[str, Any], ...]
    began: datetime  # the times of its earliest and latest source
    at: datetime
    recorded_at: datetime
    first: int = 0  # sequence numbers of episodes
    last: int = 0  # for a user, their rank: 0 speaks most
    prose: tuple[dict[str, Any], ...] = ()
    worded: bool = False  # a language model has seen these sentences

    @property
    def search_text(self) -> str:
        embedded = self.kind in EMBEDDED_SUMMARIES
        return " ".join(sentence["text"] for sentence in self.sentences) if embedded else ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Citation(Record):
    """The summary with the id `digest` cites the episode, fact or entity with the id `source`."""

    stored_as = "Citation"

    source: str
    digest: str


SummaryTaskKind = Literal["thread", "entity", "user", "incidents", "communities", "month", "wording"]


@dataclass(frozen=True, slots=True, kw_only=True)
class SummaryTask(Record):
    """Marks summaries as out of date. There is one task for a kind and subject, however many changes."""

    stored_as = "Chore"

    kind: SummaryTaskKind
    subject: str
    revision: int  # of the latest change
    first: int = 0  # the changed range: sequence numbers for a thread, microseconds for incidents
    last: int = 0


VectorScope = Literal["chunk", "claim", "entity", "digest"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Vector(Record):
    """One embedder's int8 vector for a chunk, an asserting claim, an entity or a summary."""

    stored_as = "Vector"

    embedder: str
    scope: VectorScope
    owner: str
    data: bytes


JobState = Literal["new", "embedded", "done", "failed"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Job(Record):
    """The state in the queue of the episode with this id."""

    stored_as = "Job"

    sequence: int
    state: JobState = "new"
    tried: bool = False  # it was in a batch; if it is still waiting, that batch failed
    attempts: int = 0  # attempts in a batch of its own, counted as each begins
    error: str = ""
    reading: int = 0  # how many extractor versions have processed it
    extractor: str = ""
    read_at: datetime | None = None
    relink: bool = False  # its claims stand, and only need comparing with later words again


@dataclass(frozen=True, slots=True, kw_only=True)
class Lease(Record):
    """One worker's hold on a graph. `until` is wall-clock time, whatever clock `Memory` was given."""

    stored_as = "Lease"

    owner: str
    until: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Note(Record):
    """A small named document about the graph, such as its ontology or its usage counts."""

    stored_as = "Note"

    value: dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class FeedEntry(Record):
    """The ids that one revision put or removed, by name of record kind."""

    stored_as = "Change"

    revision: int
    touched: dict[str, Any]


KINDS: tuple[type[Record], ...] = (
    Episode, Thread, Chunk, Claim, Fact, Mention, Entity, Alias, Decision, Dependency, SummaryRecord,
    Citation, Vector, Job, Lease, Note, FeedEntry, SummaryTask, Support,
)  # fmt: skip

# What is exported or copied with a graph. Leases and the change feed are local to one store.
PORTABLE = tuple(kind for kind in KINDS if kind not in (FeedEntry, Lease))
