"""Settings, from arguments or from `HITHERTO_*` variables."""

from pathlib import Path
from typing import Any, Literal, Self, TypedDict

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from hitherto.errors import ConfigurationError
from hitherto.models.llm import LanguageSettings, is_http
from hitherto.models.settings import ModelSettings, multilingual_embedder
from hitherto.retrieval.recipes import RecipeName
from hitherto.retrieval.settings import RetrievalSettings
from hitherto.schemas.validation import Id, describe

Secret = str | SecretStr | None

_MIN_KEY_LENGTH = 20


class Settings(BaseSettings, ModelSettings, LanguageSettings, RetrievalSettings):
    model_config = SettingsConfigDict(env_prefix="HITHERTO_", env_ignore_empty=True, extra="forbid")

    data: Path = Field(
        default_factory=lambda: user_data_path("hitherto"), description="The SQLite store's folder."
    )
    store: SecretStr | None = Field(
        None,
        description="A `postgresql://` or `bolt://` URL, to keep graphs in PostgreSQL or Memgraph instead.",
    )
    store_user: str = Field("", description="The user name for that store.")
    store_password: SecretStr = Field(SecretStr(""), description="Its password.")
    workers: int = Field(4, ge=0, description="Graphs read at once. With 0, other processes do the reading.")
    lease_seconds: float = Field(15, gt=0, description="How long a dead worker's graph waits for another.")

    project: Id = Field("default", description="The project of a caller whom no stored key gives one.")
    admin_key: SecretStr | None = Field(None, description="The operator's key, which the store never holds.")
    allow_keyless: bool = Field(False, description="While there is no key, serve other machines too.")
    redact: bool = Field(False, description="Take credentials out of episodes before they are stored.")
    audit_days: float = Field(365, ge=0, le=36_500, description="How long entries are kept. 0: no log.")

    chat_url: str = Field("", description="The chat proxy's OpenAI-compatible server. Default: `llm_url`.")
    chat_key: SecretStr | None = Field(None, description="Its key. Without `chat_url`, by default `llm_key`.")
    chat_memory_seconds: float = Field(3, gt=0, le=3600, description="How long the proxy waits for a block.")
    chat_grace_seconds: float = Field(900, ge=0, description="How long the proxy goes on with no store.")

    max_body_bytes: int = Field(32 << 20, gt=0, description="The largest request.")
    max_backlog: int = Field(1_000_000, gt=0, description="The most episodes that may wait in one graph.")
    max_rate: float = Field(5000, gt=0, description="Requests a second, from one key to one process.")

    log_level: Literal["debug", "info", "warning", "error"] = Field("info", description="Of a server's log.")
    stuck_seconds: float = Field(900, gt=0, description="A queue that stands still this long is stuck.")
    drain_seconds: int = Field(30, ge=0, description="How long a stopping server waits for its requests.")

    @model_validator(mode="after")
    def _embedder_for_languages(self) -> Self:
        if self.other_languages and "embedder" not in self.model_fields_set:
            self.embedder = multilingual_embedder()
        return self

    @field_validator("log_level", mode="before")
    @classmethod
    def _in_any_case(cls, level: Any) -> Any:
        return level.lower() if isinstance(level, str) else level

    @field_validator("chat_url")
    @classmethod
    def _is_a_url(cls, url: str) -> str:
        if url and not (is_http(url) and url.isprintable()):
            raise ValueError("must look like https://api.openai.com/v1")
        return url

    @field_validator("chat_key")
    @classmethod
    def _is_printable(cls, given: SecretStr | None) -> SecretStr | None:
        key = given.get_secret_value().strip() if given else ""
        if not (key.isascii() and key.isprintable()):
            raise ValueError("must be printable ASCII")
        return given

    @field_validator("admin_key")
    @classmethod
    def _fits_a_header(cls, given: SecretStr | None) -> SecretStr | None:
        if given is None:
            return None
        key = given.get_secret_value().strip()  # one read from a file often ends in a line break
        if len(key) < _MIN_KEY_LENGTH or not (key.isascii() and key.isprintable()):
            raise ValueError(f"must be {_MIN_KEY_LENGTH} or more printable ASCII characters")
        return SecretStr(key)


class SettingArguments(TypedDict, total=False):
    """The settings that `Memory()` takes besides its named parameters. None is the same as not giving one."""

    store_user: str | None
    store_password: Secret
    workers: int | None
    lease_seconds: float | None
    project: str | None
    admin_key: Secret
    allow_keyless: bool | None
    redact: bool | None
    audit_days: float | None
    chat_url: str | None
    chat_key: Secret
    chat_memory_seconds: float | None
    chat_grace_seconds: float | None
    max_body_bytes: int | None
    max_backlog: int | None
    max_rate: float | None
    log_level: str | None
    stuck_seconds: float | None
    drain_seconds: int | None
    embedder_key: Secret
    previous_embedder_key: Secret
    reranker_key: Secret
    llm_url: str | None
    llm_model: str | None
    llm_key: Secret
    llm_context_window: int | None
    llm_timeout: float | None
    llm_retries: int | None
    llm_options: dict[str, Any] | None
    languages: str | None
    index_cache_bytes: int | None
    recipe: RecipeName | None
    half_life_days: dict[str, float] | None


def read_settings(**given: Any) -> Settings:
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        raise ConfigurationError(f"setting {describe(error.errors())}") from None
    except SettingsError as error:
        raise ConfigurationError(str(error)) from None
