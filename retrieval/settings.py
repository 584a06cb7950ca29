"""What an operator can set."""

import re
from typing import Annotated

from pydantic import BaseModel, Field, field_validator

from hitherto.retrieval.recipes import RecipeName

_HALF_LIVES = {"changelog": 30.0, "conversation": 90.0, "reference": 365.0}


class RetrievalSettings(BaseModel):
    languages: str = Field("en", description="Such as `de,fr`. Any but English makes search multilingual.")
    index_cache_bytes: int = Field(
        1 << 30, ge=0, description="Memory for the indexes of recently used graphs."
    )
    recipe: RecipeName = Field("balanced", description="The recipe of a request that names none.")
    half_life_days: dict[str, Annotated[float, Field(gt=0)]] = Field(
        default_factory=_HALF_LIVES.copy,
        description="By kind of content: the age that halves the recency bonus.",
    )

    @property
    def other_languages(self) -> tuple[str, ...]:
        """English is always searched."""
        return tuple(code for code in self.languages.split(",") if code != "en")

    @field_validator("languages")
    @classmethod
    def _are_codes(cls, given: str) -> str:
        codes = dict.fromkeys(code.strip().lower() for code in given.split(","))
        if not all(re.fullmatch("[a-z]{2}", code) for code in codes):
            raise ValueError("must be two-letter codes with commas between them, such as de,fr")
        return ",".join(codes)

    @field_validator("half_life_days")
    @classmethod
    def _keep_the_others(cls, given: dict[str, float]) -> dict[str, float]:
        return _HALF_LIVES | given
