"""Unwraps envelopes, to give one flat list of a record's meaningful fields."""

import re
from dataclasses import dataclass, field, replace

from hitherto.ingest.extractors.json.events import RecordEvent, event_name, read_event
from hitherto.ingest.extractors.json.tree import Node, best
from hitherto.ingest.extractors.json.words import nouns, singular, to_label, words
from hitherto.text.records import is_plumbing

_EVENT_ID = re.compile(
    r"(?:evt?|event|whk?|msg|notif)[-_]?\d|(?:evt?|event|whk?|msg|notif)[-_]", re.IGNORECASE
)


@dataclass(slots=True)
class UnwrappedRecord:
    fields: list[Node] = field(default_factory=list)
    event: RecordEvent = field(default_factory=RecordEvent)
    kind: str = ""  # what sort of thing the record says it is


def unwrap_record(node: Node) -> UnwrappedRecord:
    unwrapped, names = UnwrappedRecord(), list[Node]()
    fields = _unwrap(node, unwrapped, names)
    if names:
        unwrapped.event = read_event(" ".join(dict.fromkeys(map(event_name, names))), names[0].quote)
    # Where two wrappers give the same field, the first wins.
    unwrapped.fields = list({f.key or f.label: f for f in reversed(fields)}.values())[::-1]
    if gone := next((f for f in fields if _marks_deletion(f)), None):
        unwrapped.event = read_event("deleted", gone.quote)
    unwrapped.fields = [
        f for f in unwrapped.fields if f.label not in words("deleted") or f.text not in ("true", "false")
    ]
    return unwrapped


def _unwrap(node: Node, unwrapped: UnwrappedRecord, names: list[Node]) -> list[Node]:
    given = [f for f in map(plain, node.children) if not is_noise(f)]
    own_names = [f for f in given if event_name(f, f is given[0])]
    names += [f.named("event") if f.label not in words("event") else f for f in own_names]
    given = _latest_state([f for f in given if f not in own_names[:10]], bool(names), names)
    fields, inner = [], []
    for child in given:
        if _is_kind(child, given):
            unwrapped.kind = singular(to_label(child.text))
        elif child.kind == "object" and child.label in words("wrappers"):
            inner += (found := _unwrap(child, unwrapped, names))
            fields += found
        elif own_names and child.label in words("envelope"):
            if table := best(child.children, words("kind")):  # a changed row names its table here
                unwrapped.kind = singular(to_label(table.text))
        else:
            fields.append(child)
    return _without_event_id(fields, given, inner) if names else fields


def _without_event_id(fields: list[Node], given: list[Node], inner: list[Node]) -> list[Node]:
    """An envelope's id and time of creation are the event's, not the record's."""
    id = next((f for f in given if f.label in ("id", "uuid")), None)
    named_inside = any(f.label.rpartition(" ")[2] in ("id", "key", "uid") or f.children for f in inner)
    if id and (named_inside or _EVENT_ID.match(id.text)):
        fields = [f for f in fields if f is not id]
    created = best(given, words("created")) if inner else None
    return [f.named("occurred at") if f is created else f for f in fields]


def _latest_state(fields: list[Node], is_event: bool, names: list[Node]) -> list[Node]:
    """Drop the state before a change, unless the record is gone and that is all there is."""
    before = next((f for f in fields if f.label in words("earlier states") and f.kind == "object"), None)
    if before is None:
        return [f for f in fields if f.label != "before" or f.kind != "null"]
    after = next((f for f in fields if f.label in ("after", "new", "record", "new image")), None)
    deleted = is_event and read_event(event_name(names[-1]), "").ends
    if (after is None and deleted) or (after is not None and after.kind == "null"):
        names.append(replace(before, label="event", kind="string", text="deleted"))
        return [f.named("data") if f is before else f for f in fields if f is not after]
    return [f for f in fields if f is not before]


def plain(node: Node) -> Node:
    """Unwrap a value such as {"value": 3} or {"amount": 20, "currency": "EUR"}."""
    if node.kind != "object" or not 0 < len(node.children) <= 2 or node.label in words("wrappers"):
        return node
    if len(node.children) == 1:
        only = node.children[0]
        if only.label in words("typed value") or (only.label == "data" and only.kind != "object"):
            return replace(node, kind=only.kind, text=only.text, children=only.children)
        return node
    amount, unit = best(node.children, words("amount")), best(node.children, words("unit"))
    if amount and unit and amount.is_scalar and unit.is_scalar:
        return replace(node, kind="literal", text=f"{amount.text} {unit.text}", children=())
    return node


def is_noise(node: Node) -> bool:
    # Some systems use a URL as a record's id.
    return node.label not in words("strong id") and is_plumbing(node.label, node.text)


def _is_kind(node: Node, beside: list[Node]) -> bool:
    if node.label not in words("kind") or node.kind != "string" or len(node.text) > 40:
        return False
    if node.label in ("object", "table", "typename") or node.label.endswith(" type"):
        return True
    described = any(f.label in ("attributes", "metadata", "spec") for f in beside[:20])
    return singular(to_label(node.text)) in nouns() or (described and node.label in ("kind", "type"))


def _marks_deletion(node: Node) -> bool:
    return node.label in words("deleted") and (
        node.text == "true" or (node.kind == "string" and " " in node.label)
    )
