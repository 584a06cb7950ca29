"""Removes the relations and types that the LLM extractor learned only from episodes that are now deleted."""

from collections.abc import Sequence
from typing import Any

from hitherto.graph.ids import derive_id, fold_relation
from hitherto.graph.notes import read_note
from hitherto.graph.records import (
    Claim,
    Decision,
    Entity,
    Mention,
    Note,
)
from hitherto.graph.stores.base import Writer
from hitherto.graph.timeline.recompute import read_decisions

_VOCABULARY = "vocabulary"


def forget_vocabulary(writer: Writer, claims: Sequence[Claim], mentions: Sequence[Mention]) -> None:
    """Drop what a language model learned from these removed records alone, such as "is diagnosed with"."""
    note = read_note(writer, _VOCABULARY)
    if not note:
        return
    decisions = read_decisions(writer)
    asked = {name for claim in claims for name in decisions.synonyms(claim.relation)}
    used = {name for name in asked if writer.rows(Claim, ["id"], limit=1, relation=name)}
    # Synonyms go together, since the facts that remain may be joined through any of them.
    relations = {name for name in asked if used.isdisjoint(decisions.synonyms(name))}
    named = {mention.type for mention in mentions if mention.type}
    # Looking for one use of a common type ends at once. Only a type that seems gone needs them all read.
    types = {fold_relation(type) for type in named if not writer.rows(Entity, ["id"], limit=1, type=type)}
    if types:
        types -= {fold_relation(type) for (type,) in set(writer.rows(Entity, ["type"]))}
    left = {
        **note,
        "relations": _without(note.get("relations", {}), relations),
        "types": _without(note.get("types", {}), types),
        "cardinality": {k: v for k, v in note.get("cardinality", {}).items() if k not in relations},
    }
    if left != note:
        writer.put([Note(id=_VOCABULARY, value=left)])
    found = writer.find(Decision, kind="synonym", subject=relations)
    # A synonym that the user declared has a random id, and stays.
    writer.remove(Decision, id=[d.id for d in found if d.id == derive_id("synonym", d.subject, d.target)])


def _without(words: dict[str, Any], names: set[str]) -> dict[str, Any]:
    return {
        "uses": {name: count for name, count in words.get("uses", {}).items() if name not in names},
        "synonyms": {
            name: head for name, head in words.get("synonyms", {}).items() if not names & {name, head}
        },
    }
