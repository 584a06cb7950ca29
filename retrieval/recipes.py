"""How a search ranks, as plain data."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Method = Literal["vector", "keyword", "graph"]
Signal = Literal["neighbours", "thread", "speaker", "dates", "facts", "bridges", "substance", "recency"]
Rerank = Literal["cross_encoder", "distance", "mentions", "mmr"]
RecipeName = Literal["fast", "balanced", "thorough"]


class Recipe(BaseModel):
    """Methods find and score, signals adjust, and rerankers reorder the best. Left alone, `balanced`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    methods: tuple[Method, ...] = Field(("vector", "keyword"), min_length=1, max_length=3)
    fusion: Literal["score", "rank"] = Field(
        "score", description="Add standardised scores, or reciprocal ranks."
    )
    signals: dict[Signal, Annotated[float, Field(ge=0, le=10)]] = Field(
        default_factory=dict, description="Scales a signal: 0 turns it off. One that is left out stays at 1."
    )
    rerankers: tuple[Rerank, ...] = Field((), max_length=4, description="Applied in this order.")
    candidates: int = Field(24, ge=1, le=500, description="How many of the best the rerankers see.")
    depth: int = Field(2, ge=1, le=6, description="Hops for the graph method and the distance reranker.")
    diversity: float = Field(0.5, ge=0, le=1, description="For MMR: 0 is relevance alone.")

    def weight(self, signal: Signal) -> float:
        return self.signals.get(signal, 1.0)


RECIPES: dict[RecipeName, Recipe] = {
    "fast": Recipe(signals={"facts": 0, "bridges": 0}),
    "balanced": Recipe(),
    "thorough": Recipe(rerankers=("cross_encoder",)),
}
