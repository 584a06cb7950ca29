"""What the rest of Hitherto asks of a model. Each is safe to call from several threads.

Making one does no I/O; it loads or connects on first use. A model that cannot answer now raises
`Unavailable`, and one that is set up wrongly raises `ConfigurationError`.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Stored with each graph. Embedders with one name make vectors that can be compared."""

    def embed(self, texts: Sequence[str]) -> Floats:
        """One unit-length row for each text that is to be stored."""

    def embed_query(self, text: str) -> Floats:
        """One unit-length vector. Some models word a query differently; none should make it queue."""


class Reranker(Protocol):
    def score(self, query: str, texts: Sequence[str]) -> Floats:
        """How well each text answers the query, as a logit: above 0 is more likely relevant than not."""
