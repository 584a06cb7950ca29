"""Decides what a record is about, and names it."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from hitherto.ingest.extractors.base import EntityRef
from hitherto.ingest.extractors.json.envelopes import unwrap_record
from hitherto.ingest.extractors.json.events import RecordEvent
from hitherto.ingest.extractors.json.tree import Node, best
from hitherto.ingest.extractors.json.words import nouns, parties, singular, words
from hitherto.text.dates import parse_time

_TITLED = {"employee", "worker", "staff", "contact", "candidate"}  # beside these, a title is a job's
_MAX_NAME_LENGTH = 120
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_CODE = re.compile(r"[A-Za-z]{1,8}[-_#]?\d[\w-]*|[a-z]{2,5}_[A-Za-z0-9]*\d\w*")


@dataclass(frozen=True, slots=True)
class Identity:
    """What names a record, and the fields that say so."""

    kind: str = ""
    id: str = ""
    name: str = ""
    aliases: tuple[str, ...] = ()
    fields: tuple[Node, ...] = ()
    body: Node | None = None  # the nested object that it was found in

    @property
    def email(self) -> str:
        return next((alias for alias in self.aliases if _EMAIL.fullmatch(alias)), "")

    @property
    def key(self) -> str:
        """A bare number is not unique, so it is prefixed with the kind."""
        if not self.id.isdigit():
            return self.id
        return f"{self.kind} {self.id}" if self.kind else f"#{self.id}"

    @property
    def entity(self) -> EntityRef:
        text = self.name or self.key
        numbered = f"#{self.id}" if self.id.isdigit() else ""
        aliases = dict.fromkeys(
            alias for alias in (self.key, numbered, *self.aliases) if alias and alias != text
        )
        return EntityRef(text, type=self.kind, aliases=tuple(aliases), key=self.key)


def looks_like_id(text: str) -> bool:
    return len(text) <= _MAX_NAME_LENGTH and _CODE.fullmatch(text) is not None


@lru_cache(4096)
def split_label(label: str) -> tuple[str, str]:
    """("order", "id") for "order_id" or "订单编号"; ("order", "name") for "order_name"; else (label, "")."""
    if label in words("id", "name", "given name", "family name"):
        return label, ""
    (first, _, tail), (head, _, last) = label.partition(" "), label.rpartition(" ")
    if head and last in words("id"):
        return head, "id" if last in words("strong id") else "number"
    if head and (last in words("name endings") or (last == "title" and head in nouns() and head != "job")):
        return head, "name"
    if tail and first in words("id") and first not in ("no", "key", "number", "code", "serial", "reference"):
        return tail.removeprefix("de ").removeprefix("du "), "id" if first in words("strong id") else "number"
    for part, heading in (("number", "id endings"), ("name", "name endings")):
        for ending in words(heading):
            stem = label.removesuffix(ending)
            if (
                stem != label
                and len(stem) > 1
                and (not label.isascii() or stem in nouns() or ending == "nummer")
            ):
                return stem, part
    return label, ""


def stem_of(field: Node) -> str:
    """ "member" for "members", "member_id" and "member_name"."""
    return singular(split_label(field.label)[0])


def own_identity(fields: list[Node], kind: str) -> Identity | None:
    """The identity in a record's plain "id" and "name", or in those named after its kind."""
    usable = [field for field in fields if _can_name(field)]
    typed = {split_label(f.label)[1]: f for f in reversed(usable) if kind and split_label(f.label)[0] == kind}
    ids = [f for f in usable if f.label in words("id") and _is_own_id(f, fields)]
    ids += [typed[part] for part in ("id", "number") if part in typed]
    bare = typed.get("")
    if bare and not ids and looks_like_id(bare.text):
        ids, bare = [bare], None
    named = [field] if (field := typed.get("name") or bare) else _name_fields(usable, kind)
    handles = [field for field in usable if field.label in words("handle")]
    name = " ".join(field.text for field in named) or (handles[0].text if handles and not ids else "")
    if not ids and not name:
        return None
    # A code such as OPS-482 is what people and other systems quote; a row number is private to one.
    ids.sort(key=lambda field: (not looks_like_id(field.text), field.label not in words("strong id")))
    aliases = [field.text for field in (*ids[1:], *handles) if not field.text.isdigit()]
    used = (*ids[:1], *(f for f in ids[1:] if f.label in words("strong id")), *named)
    return Identity(kind, ids[0].text if ids else "", name, tuple(aliases), used if used else (handles[0],))


def nested_identity(node: Node, label: str) -> Identity | None:
    """The identity of an object that stands under `label`."""
    unwrapped = unwrap_record(node)
    found = own_identity(unwrapped.fields, unwrapped.kind or label)
    if found and not found.id and found.fields[0].label in words("handle") and label not in parties():
        return None  # "notifications": {"email": "weekly"}
    return found and replace(found, body=node)


def find_subject(fields: list[Node], kind: str, event: RecordEvent, guess: bool = True) -> Identity | None:
    """What the fields are about. Without `guess`, only a field that is known to name things will do."""
    if event.action == "change" or event.noun in words("roles", "qualities", "references"):
        event = replace(event, nouns=event.nouns[:-1])  # "desk_changed" is not about the desk
    stems = _stems(fields)
    kind = kind or next((noun for noun in _phrases(event) if noun in nouns() or noun in stems), "")
    own = own_identity(fields, kind)
    if own and (own.id or any(split_label(field.label)[0] == kind for field in own.fields)):
        return own
    ranked = [
        (rank, place, stem)
        for place, (stem, parts) in enumerate(stems.items())
        if (rank := _rank(stem, parts, kind, parts[0] is fields[0])) < (6 if guess else 5)
    ]
    named_outright = own is not None and own.fields[0].label not in words("handle")
    if own and own.fields[0].label == "title" and stems.keys() & _TITLED:
        named_outright = False
    for rank, _, stem in sorted(ranked):
        if named_outright and (rank > 2 or (rank and not stems[stem][0].is_scalar)):
            break
        if found := _identity_of(stem, stems[stem], fields if rank <= 2 else stems[stem]):
            return found
    return own


def _phrases(event: RecordEvent) -> list[str]:
    """What an event could be about, likeliest first: "subscription" in "customer.subscription.updated"."""
    return [" ".join(event.nouns[-2:]), *reversed(event.nouns)] if event.nouns else []


def _stems(fields: list[Node]) -> dict[str, list[Node]]:
    stems: dict[str, list[Node]] = {}
    for field in fields:
        if (field.kind == "object" or _can_name(field)) and field.label not in words("id", "name", "handle"):
            stems.setdefault(split_label(field.label)[0], []).append(field)
    return stems


def _rank(stem: str, parts: list[Node], kind: str, first: bool) -> int:
    """How likely these fields are to name the subject; 0 is surest."""
    forms = {split_label(field.label)[1] for field in parts}
    known = stem in nouns()
    if stem in words("qualities") or stem.rpartition(" ")[2] in words("qualities"):
        return 9
    if stem == kind:
        return 0
    if stem in words("roles", "references") and not (first and stem not in words("roles")):
        return 5 if stem in words("references") else 9
    coded = any(looks_like_id(field.text) for field in parts)
    has_id = "id" in forms or (("number" in forms or coded) and (known or first))
    if stem in words("transactions", "terms") and (has_id or parts[0].kind == "object"):
        return 1
    if has_id:
        return 2
    if known and any(field.kind != "literal" or first for field in parts):
        return 4
    return 5 if parts[0].kind == "object" or _looks_like_name(parts[0]) else 9


def _identity_of(stem: str, parts: list[Node], fields: list[Node]) -> Identity | None:
    if nested := next((field for field in parts if field.kind == "object"), None):
        return nested_identity(nested, stem)
    found = own_identity(fields, stem)
    if found and not found.id and found.name.isdigit():  # "locker": 417
        return replace(found, id=found.name, name="")
    return found


def _name_fields(fields: list[Node], kind: str) -> list[Node]:
    if kind in parties():  # a person's title is not their name
        fields = [field for field in fields if field.label not in ("title", "summary", "subject")]
    if any(field.label == "sku" for field in fields) and not best(fields, words("name")):
        return [field for field in fields if field.label in ("product", "product name", "item")][:1]
    given, family = best(fields, words("given name")), best(fields, words("family name"))
    name = best(fields, words("name"))
    if given and family and (name is None or "name" not in name.label):
        return [given, family]
    return [field] if (field := name or given) else []


def _is_own_id(field: Node, fields: list[Node]) -> bool:
    if field.label in words("strong id") or field is fields[0]:
        return True
    return (
        field.label in ("key", "sku", "serial", "serial number", "vin", "isbn") and not field.text.isalpha()
    )


def _can_name(field: Node) -> bool:
    return field.is_scalar and len(field.text) <= _MAX_NAME_LENGTH and field.text not in ("true", "false")


def _looks_like_name(field: Node) -> bool:
    text = field.text
    if field.kind != "string" or text.count(" ") > 5 or field.label in words("prose", "remarks"):
        return False
    return (not text.islower() or "-" in text) and any(map(str.isalpha, text)) and not parse_time(text)
