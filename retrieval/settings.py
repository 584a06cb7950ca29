"""What an operator can set."""

from typing import Annotated

from pydantic import BaseModel, Field, field_validator

from hitherto.retrieval.recipes import RecipeName

_HALF_LIVES = {"changelog": 30.0, "conversation": 90.0, "reference": 365.0}


class RetrievalSettings(BaseModel):
    index_cache_bytes: int = Field(
        1 << 30, ge=0, description="Memory for the indexes of recently used graphs."
    )
    recipe: RecipeName = Field("balanced", description="The recipe of a request that names none.")
    half_life_days: dict[str, Annotated[float, Field(gt=0)]] = Field(
        default_factory=_HALF_LIVES.copy,
        description="By kind of content: the age that halves the recency bonus.",
    )

    @field_validator("half_life_days")
    @classmethod
    def _keep_the_others(cls, given: dict[str, float]) -> dict[str, float]:
        return _HALF_LIVES | given
