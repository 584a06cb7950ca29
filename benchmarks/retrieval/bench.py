"""What every part of the benchmark is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from conversations import Chat, read_chats
from remembering import RememberingEmbedder

from hitherto import Memory
from hitherto.models.protocols import Embedder
from hitherto.models.settings import ModelSettings, make_embedder

Table = list[list[str]]  # the first row is the heading


@dataclass
class Bench:
    data: Path
    work: Path
    reranker: str = ""
    graphiti: bool = False
    plot: Path | None = None
    sizes: Sequence[int] = (1_000, 10_000, 100_000, 1_000_000)

    @cached_property
    def chats(self) -> dict[str, list[Chat]]:
        return read_chats(self.data)

    @cached_property
    def embedder(self) -> Embedder:
        return make_embedder(ModelSettings())

    @cached_property
    def remembered(self) -> Embedder:
        return RememberingEmbedder(self.embedder, self.work / "answers.db")

    def memory(self, store: str, **settings: Any) -> Memory:
        return Memory(self.work / store, **{"embedder": self.remembered, **settings})
