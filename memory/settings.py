"""Settings, from arguments or from `HITHERTO_*` variables."""

from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from hitherto.errors import ConfigurationError
from hitherto.models.language import LanguageSettings
from hitherto.models.settings import ModelSettings
from hitherto.retrieval.settings import RetrievalSettings
from hitherto.validation import describe


class Settings(BaseSettings, ModelSettings, LanguageSettings, RetrievalSettings):
    model_config = SettingsConfigDict(env_prefix="HITHERTO_", env_ignore_empty=True, extra="forbid")

    data: Path = Field(
        default_factory=lambda: user_data_path("hitherto"), description="The SQLite store's folder."
    )
    store: SecretStr | None = Field(None, description="A `bolt://` URL, to keep graphs in Memgraph instead.")
    store_user: str = Field("", description="The user name for that store.")
    store_password: SecretStr = Field(SecretStr(""), description="Its password.")
    workers: int = Field(4, ge=0, description="Graphs read at once. With 0, other processes do the reading.")
    lease_seconds: float = Field(15, gt=0, description="How long a dead worker's graph waits for another.")


def read_settings(**given: Any) -> Settings:
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        raise ConfigurationError(f"setting {describe(error.errors())}") from None
    except SettingsError as error:
        raise ConfigurationError(str(error)) from None
