"""Tells a speaker's name before a colon from a label, such as "Note" or "Due Date"."""

import re

from hitherto.files.fields import ROLES
from hitherto.text.lexicon import words

_PARTICLES = {"al", "bin", "da", "de", "del", "den", "der", "di", "dos", "du", "el", "la", "le", "van", "von"}
_WORD = re.compile(r"[^\W\d_][^\s:;!?\"“”()\[\]{}<>=|/\\*`#]*|\d{1,3}")
_CONTACT = re.compile(r"\+\d[\d ()-]{5,20}|@[\w.]+")
_ASIDE = re.compile(r" ?[(\[]([^()\[\]]{1,40})[)\]]$")


def is_label(name: str) -> bool:
    parts = [part for part in re.split(r"[\s_-]+", name.lower()) if not part.isdigit()]
    return is_log_level(name) or all(part in words("labels", "labels") for part in parts)


def is_log_level(name: str) -> bool:
    return not words("labels", "levels").isdisjoint(re.findall(r"[a-z]+", name.lower()))


def speaker_of(written: str) -> tuple[str, str | None] | None:
    """The name and, as in "Tom (agent)", the role. None if it does not look like a name."""
    name, role = written.strip(" *_"), None
    if (aside := _ASIDE.search(name)) and aside.start():
        name, role = name[: aside.start()], ROLES.get(aside[1].lower())
        if name.lower() in ROLES and aside[1].istitle():  # "Agent (Tom)"
            name, role = aside[1], ROLES[name.lower()]
    elif aside:
        name = aside[1]
    if _CONTACT.fullmatch(name):
        return name, role
    parts = name.split()
    if not 0 < len(parts) <= 5 or not all(map(_WORD.fullmatch, parts)) or is_label(name):
        return None
    capitalised = all(not part[0].islower() or part in _PARTICLES for part in parts)
    return (name, role) if (capitalised or len(parts) == 1) and not parts[0].isdigit() else None
