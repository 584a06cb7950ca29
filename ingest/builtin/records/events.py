"""What the name of an event says: "customer.subscription.deleted", "MemberAdded", "op": "u"."""

from dataclasses import dataclass

from hitherto.ingest.builtin.records.nodes import Node
from hitherto.ingest.builtin.records.words import pairs, singular, to_label, words

_ACTIONS = ("idle", "delete", "cancel", "remove", "add", "change", "status", "create", "update")
_IDLE_PHRASES = ("health check", "keep alive", "heart beat")


@dataclass(frozen=True, slots=True)
class Event:
    name: str = ""
    action: str = ""  # a heading in verbs.txt, if the verb is known
    verb: str = ""
    nouns: tuple[str, ...] = ()
    quote: str = ""

    @property
    def noun(self) -> str:
        """What the verb is about: "member" in "group.member_removed"."""
        return self.nouns[-1] if self.nouns else ""

    @property
    def ends(self) -> bool:
        return self.action in ("delete", "cancel", "remove")

    def names(self, label: str) -> bool:
        return bool(label) and f" {singular(label)} " in f" {' '.join(self.nouns)} "


def read_event(name: str, quote: str) -> Event:
    parts = pairs("row operations").get(name, name).split()
    if any(phrase in name for phrase in _IDLE_PHRASES):
        return Event(name, "idle")
    for action in _ACTIONS:
        for place in reversed(range(len(parts))):
            # "leave.approved", "grant_updated": a first word gives way to a later verb.
            if parts[place] in words(action) and (place or not _has_verb(parts[1:])):
                # In "user_removed_from_group" the verb is about the user.
                rest = [word for word in parts[place + 1 :] if word not in ("from", "to", "event")]
                about = (
                    rest + parts[:place]
                    if place
                    else rest[::-1]
                    if "from" in parts or "to" in parts
                    else rest
                )
                return Event(" ".join(parts), action, parts[place], tuple(map(singular, about)), quote)
    return Event(name, nouns=tuple(map(singular, parts)), quote=quote)


def event_name(field: Node) -> str:
    """The name of the event that this field gives, or "" if it is an ordinary field."""
    if field.label not in words("event") or field.kind != "string" or len(field.text) > 80:
        return ""
    name = to_label(field.text)
    if field.label in ("op", "operation") and name in pairs("row operations"):
        return pairs("row operations")[name]
    if _has_verb(name.split()) or any(phrase in name for phrase in _IDLE_PHRASES):
        return name
    if field.label.startswith("event") or field.label.endswith("event"):
        return "" if " " in field.text and not field.text.islower() else name  # "event": "Summer Gala"
    return name if field.label in ("type", "topic") and "." in field.text.strip(".") else ""


def _has_verb(parts: list[str]) -> bool:
    return any(part in words(*_ACTIONS) for part in parts)
