"""The Memgraph schema: a label for each kind, a property for each field, indexes and relationships.

A kind that is missing from the tables is still stored, found by id and deleted with its graph.
"""

from dataclasses import dataclass, fields
from typing import get_origin

from hitherto.graph.records import KINDS, Record

# Raise this when a release stores something that earlier ones would misread or fail to maintain.
FORMAT = 2

# By kind, the properties that nodes of an earlier format lack, and the stored values that they are read as.
# Such nodes are not rewritten, so a large store opens at once.
_ADDED: dict[str, dict[str, str | int]] = {
    "Job": {"relink": 0},
    "Claim": {"verdict": "", "tentative": 0, "in_reply": 0, "planned": 0, "mentions": "[]"},
    "Fact": {"planned": 0, "mentions": "[]", "doubted_by": "[]", "end_inclusive": 0, "unlisted": 0},
}

# By kind, the fields that it is looked up by, the most selective first. Every kind is indexed by id, and by
# each field that holds the one id of a relationship's other end.
_INDEXES = {
    "Episode": ["thread", "at"],
    "Claim": ["episode", "subject_id relation", "object_id", "subject_id", "said_at"],
    "Fact": ["subject_id relation", "object_id", "subject_id", "valid_to", "doubted_from"],
    "Alias": ["name_id"],
    "Reliance": ["source", "episode"],
    "Digest": ["kind subject", "kind"],
    "Citation": ["source"],
    "Chore": ["kind"],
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
    "Support": ["fact PART_OF Fact"],
    "Mention": ["episode MENTIONED_IN Episode", "entity REFERS_TO Entity"],
    "Alias": ["entity REFERS_TO Entity"],
}

# Set on a node whose tuple of ids names a record that is not there. No index reaches into a tuple, so this is
# how a record that arrives later finds the nodes that were waiting for it.
UNLINKED = "unlinked"


@dataclass(frozen=True, slots=True)
class RelationshipType:
    """A relationship that exists exactly when `field` of a `source` names a `target` that exists."""

    source: type[Record]
    field: str
    name: str
    target: type[Record]
    many: bool


def _link(source: type[Record], line: str) -> RelationshipType:
    field, name, target = line.split()
    hint = next(each.type for each in fields(source) if each.name == field)
    kind = next(each for each in KINDS if each.stored_as == target)
    return RelationshipType(source, field, name, kind, many=get_origin(hint) is tuple)


LINKS = tuple(_link(kind, line) for kind in KINDS for line in _LINKS.get(kind.stored_as, []))


def links_from(kind: type[Record]) -> list[RelationshipType]:
    return [link for link in LINKS if link.source is kind]


def links_to(kind: type[Record]) -> list[RelationshipType]:
    return [link for link in LINKS if link.target is kind]


def indexes(kind: type[Record]) -> list[tuple[str, ...]]:
    """The fields of each index, after the graph's id that leads them all."""
    linked = [UNLINKED if link.many else link.field for link in links_from(kind)]
    names = dict.fromkeys(["id", *_INDEXES.get(kind.stored_as, []), *linked])
    return [tuple(name.split()) for name in names]


def added_properties(kind: type[Record]) -> dict[str, str | int]:
    return _ADDED.get(kind.stored_as, {})


def label(kind: type[Record]) -> str:
    return f"`{kind.stored_as}`"


def definitions() -> list[str]:
    """Every constraint and index. Each may be repeated, and must be sent outside a transaction."""
    # In Memgraph a constraint brings no index with it.
    unique = [("`Graph`", ("id",)), ("`Graph`", ("project", "name")), ("`Hitherto`", ("id",))]
    unique += [(label(kind), ("graph", "id")) for kind in KINDS]
    plain = [(label(kind), ("graph", *index)) for kind in KINDS for index in indexes(kind)[1:]]
    plain += [("`Job`", ("state",)), ("`Chore`", ("kind",)), ("`DeletedGraph`", ("id",))]
    return [
        *(f"CREATE CONSTRAINT IF NOT EXISTS FOR (n:{on}) REQUIRE {_of(key)} IS UNIQUE" for on, key in unique),
        *(f"CREATE INDEX IF NOT EXISTS FOR (n:{on}) ON ({_list(key)})" for on, key in unique + plain),
    ]


def _list(key: tuple[str, ...]) -> str:
    return ", ".join(f"n.`{field}`" for field in key)


def _of(key: tuple[str, ...]) -> str:
    return f"({_list(key)})" if len(key) > 1 else _list(key)
