"""Packs lines into a context block: in tagged sections, or where a template puts them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from hitherto.retrieval.context.template import SECTIONS, Placeholder, parse_template
from hitherto.text.context_block import TAG

OPENING, CLOSING = f"<{TAG}>", f"</{TAG}>"


@dataclass(frozen=True, slots=True)
class BlockItem:
    section: str
    id: str
    line: str
    order: Any = 0  # within its section; equal items stay in order of rank
    also: tuple[str, ...] = ()  # the ids of further facts on the line


class ContextBudget:
    def __init__(self, budget: int, template: str | None = None) -> None:
        self.budget = budget
        self.items: list[BlockItem] = []
        self.room = budget - len(OPENING) - len(CLOSING) - 1
        self._layout = parse_template(template) if template else []
        self._counts: Counter[str] = Counter()
        self.placeholders = {
            placeholder.section: placeholder
            for placeholder in self._layout
            if isinstance(placeholder, Placeholder)
        }
        if template:
            self.room -= 1 + sum(len(piece) for piece in self._layout if isinstance(piece, str))

    def wants(self, section: str) -> bool:
        if not self._layout:
            return True
        placeholder = self.placeholders.get(section)
        return placeholder is not None and (
            placeholder.limit is None or self._counts[section] < placeholder.limit
        )

    def cost(self, item: BlockItem) -> int:
        opens = not self._layout and not self._counts[item.section]
        return len(item.line) + 1 + opens * len(f"<{item.section}>\n</{item.section}>\n")

    def add(self, item: BlockItem) -> bool:
        """Add the item if all of it fits."""
        cost = self.cost(item)
        if cost > self.room or not self.wants(item.section):
            return False
        self.room -= cost
        self._counts[item.section] += 1
        self.items.append(item)
        return True

    def replace(self, old: Sequence[BlockItem], item: BlockItem) -> bool:
        """Add the item in place of others if it then fits, and otherwise change nothing."""
        if not old:
            return self.add(item)
        before = list(self.items), self.room, self._counts.copy()
        for each in old:
            self.items.remove(each)
            self._counts[each.section] -= 1
            self.room += self.cost(each)
        if not (added := self.add(item)):
            self.items, self.room, self._counts = before
        return added

    def ids(self, *sections: str) -> list[str]:
        items = (item for section in sections for item in self._in(section))
        return list(dict.fromkeys(id for item in items for id in (item.id, *item.also)))

    def text(self) -> str:
        """A template's block has the outer tags too, since they identify a block that is pasted back."""
        if not self.items:
            return ""
        if self._layout:
            body = "".join(p if isinstance(p, str) else self._lines(p.section) for p in self._layout)
        else:
            body = "\n".join(
                f"<{name}>\n{self._lines(name)}\n</{name}>" for name in SECTIONS if self._counts[name]
            )
        return f"{OPENING}\n{body}\n{CLOSING}"

    def _lines(self, section: str) -> str:
        return "\n".join(item.line for item in self._in(section))

    def _in(self, section: str) -> Iterable[BlockItem]:
        return sorted((item for item in self.items if item.section == section), key=lambda item: item.order)
