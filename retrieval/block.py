"""Packs lines into a context block."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from hitherto.graph.echo import TAG

OPENING, CLOSING = f"<{TAG}>", f"</{TAG}>"
SECTIONS = ("entities", "facts", "ended_facts", "episodes")


@dataclass(frozen=True, slots=True)
class Item:
    section: str
    id: str
    line: str
    order: Any = 0  # within its section; equal items stay in order of rank


class Block:
    def __init__(self, budget: int) -> None:
        self.items: list[Item] = []
        self.room = budget - len(OPENING) - len(CLOSING) - 1
        self._sections: set[str] = set()

    def add(self, item: Item) -> bool:
        """Add the whole item if it fits."""
        cost = len(item.line) + 1
        if item.section not in self._sections:
            cost += len(f"<{item.section}>\n</{item.section}>\n")
        if cost > self.room:
            return False
        self.room -= cost
        self._sections.add(item.section)
        self.items.append(item)
        return True

    def ids(self, *sections: str) -> list[str]:
        return list(dict.fromkeys(item.id for section in sections for item in self._in(section)))

    def text(self) -> str:
        lines = [OPENING]
        for section in filter(self._sections.__contains__, SECTIONS):
            lines += [f"<{section}>", *(item.line for item in self._in(section)), f"</{section}>"]
        return "\n".join([*lines, CLOSING]) if self.items else ""

    def _in(self, section: str) -> Iterable[Item]:
        return sorted((item for item in self.items if item.section == section), key=lambda item: item.order)
