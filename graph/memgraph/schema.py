"""How records lie in the graph: a label for each kind, a property for each field, and these tables.

A kind that is missing from the tables is still stored, found by id and deleted with its graph.
"""

from dataclasses import dataclass, fields
from functools import cache
from typing import get_origin

from hitherto.graph.records import KINDS, Record

# Raise this when a release stores something that earlier ones would misread or fail to maintain.
FORMAT = 1

# By kind, the fields that it is looked up by, the most selective first. Every kind is indexed by id, and by
# each field that holds the one id of a relationship's other end.
_INDEXES = {
    "Episode": ["thread"],
    "Claim": ["episode", "subject_id relation", "object_id", "subject_id", "said_at"],
    "Fact": ["subject_id relation", "object_id", "subject_id", "valid_to"],
    "Alias": ["name_id"],
    "Reliance": ["source", "episode"],
    "Vector": ["owner", "embedder scope"],
    "Job": ["sequence", "state"],
    "Change": ["revision"],
}

# By kind, its relationships: the field that holds an id or a tuple of them, the type, and the other end.
_LINKS = {
    "Chunk": ["episode PART_OF Episode"],
    "Claim": ["episode STATED_IN Episode", "subject_id SUBJECT Entity", "object_id OBJECT Entity"],
    "Fact": [
        "subject_id SUBJECT Entity",
        "object_id OBJECT Entity",
        "claims SUPPORTED_BY Claim",
        "ended_by ENDED_BY Claim",
    ],
    "Mention": ["episode MENTIONED_IN Episode", "entity REFERS_TO Entity"],
    "Alias": ["entity REFERS_TO Entity"],
}

# Set on a node whose tuple of ids names a record that is not there. No index reaches into a tuple, so this is
# how a record that arrives later finds the nodes that were waiting for it.
UNLINKED = "unlinked"


@dataclass(frozen=True, slots=True)
class Link:
    """A relationship that exists exactly when `field` of a `source` names a `target` that exists."""

    source: type[Record]
    field: str
    name: str
    target: type[Record]
    many: bool


@cache
def links_from(kind: type) -> tuple[Link, ...]:
    hints = {field.name: field.type for field in fields(kind)}
    kinds = {each.__name__: each for each in KINDS}
    return tuple(
        Link(kind, field, name, kinds[target], get_origin(hints[field]) is tuple)
        for field, name, target in map(str.split, _LINKS.get(kind.__name__, []))
    )


@cache
def links_to(kind: type) -> tuple[Link, ...]:
    return tuple(link for source in KINDS for link in links_from(source) if link.target is kind)


@cache
def indexes(kind: type) -> tuple[tuple[str, ...], ...]:
    """The fields of each index, after the graph's id that leads them all."""
    linked = [UNLINKED if link.many else link.field for link in links_from(kind)]
    names = dict.fromkeys(["id", *_INDEXES.get(kind.__name__, []), *linked])
    return tuple(tuple(name.split()) for name in names)


def label(kind: type) -> str:
    return f"`{kind.__name__}`"


def definitions() -> list[str]:
    """Every constraint and index. Each may be repeated, and must be sent outside a transaction."""
    # In Memgraph a constraint brings no index with it.
    unique = [("`Graph`", ("id",)), ("`Graph`", ("project", "name")), ("`Hitherto`", ("id",))]
    unique += [(label(kind), ("graph", "id")) for kind in KINDS]
    plain = [(label(kind), ("graph", *index)) for kind in KINDS for index in indexes(kind)[1:]]
    plain += [("`Job`", ("state",)), ("`DeletedGraph`", ("id",))]
    return [
        *(f"CREATE CONSTRAINT IF NOT EXISTS FOR (n:{on}) REQUIRE {_of(key)} IS UNIQUE" for on, key in unique),
        *(f"CREATE INDEX IF NOT EXISTS FOR (n:{on}) ON ({_list(key)})" for on, key in unique + plain),
    ]


def _list(key: tuple[str, ...]) -> str:
    return ", ".join(f"n.`{field}`" for field in key)


def _of(key: tuple[str, ...]) -> str:
    return f"({_list(key)})" if len(key) > 1 else _list(key)
