"""Which embedder and reranker to use. Making one does no I/O."""

from importlib.util import find_spec

from pydantic import BaseModel, Field, SecretStr, ValidationInfo, field_validator

from hitherto.errors import ConfigurationError
from hitherto.models.llm import LanguageSettings, make_language_model
from hitherto.models.llm_reranker import LlmReranker
from hitherto.models.onnx.embedder import DEFAULT_MODEL, OnnxEmbedder
from hitherto.models.onnx.reranker import OnnxReranker
from hitherto.models.openai_embedder import OpenAIEmbedder
from hitherto.models.protocols import Embedder, Reranker
from hitherto.models.spec import parse
from hitherto.models.tei import TeiEmbedder, TeiReranker
from hitherto.models.torch.embedder import TorchEmbedder
from hitherto.models.torch.reranker import TorchReranker

_LLM = "llm"
_MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class ModelSettings(BaseModel):
    """Each model is a string, `BACKEND:MODEL[@URL][?option=value]`; see docs/guides/models.md."""

    embedder: str = Field(f"onnx:{DEFAULT_MODEL}", description="BACKEND:MODEL[@URL][?option=value].")
    embedder_key: SecretStr | None = Field(None, description="For an embedder on a server.")
    previous_embedder: str | None = Field(None, description="Answers for graphs that have not yet moved.")
    previous_embedder_key: SecretStr | None = Field(None, description="For that one, on a server.")
    reranker: str | None = Field(None, description='A cross-encoder, spelt like the embedder, or "llm".')
    reranker_key: SecretStr | None = Field(None, description="For a reranker on a server.")

    @field_validator("embedder")
    @classmethod
    def _check_embedder(cls, text: str) -> str:
        parse(text, "embedder")
        return text

    @field_validator("previous_embedder", "reranker")
    @classmethod
    def _check_optional_model(cls, text: str | None, info: ValidationInfo) -> str | None:
        if not text:  # an empty variable is how a chart or a compose file leaves one unset
            return None
        if info.field_name == "previous_embedder":
            parse(text, "embedder")
        elif text != _LLM:
            parse(text, "reranker")
        return text


def multilingual_embedder() -> str:
    """The default where other languages are set. The torch extra, if installed, can also use a GPU."""
    backend = "torch" if find_spec("torch") and find_spec("transformers") else "onnx"
    return f"{backend}:{_MULTILINGUAL_MODEL}"


def make_embedder(settings: ModelSettings) -> Embedder:
    return _embedder(settings.embedder, settings.embedder_key)


def make_previous_embedder(settings: ModelSettings) -> Embedder | None:
    if not settings.previous_embedder:
        return None
    return _embedder(settings.previous_embedder, settings.previous_embedder_key)


def make_reranker(settings: ModelSettings) -> Reranker | None:
    if not settings.reranker:
        return None
    if settings.reranker == _LLM:
        return _llm_reranker(settings)
    spec = parse(settings.reranker, "reranker")
    if spec.backend == "tei":
        return TeiReranker(spec, _reveal(settings.reranker_key))
    return OnnxReranker(spec) if spec.backend == "onnx" else TorchReranker(spec)


def _llm_reranker(settings: ModelSettings) -> Reranker:
    model = make_language_model(settings) if isinstance(settings, LanguageSettings) else None
    if model is None:
        raise ConfigurationError("HITHERTO_RERANKER=llm needs HITHERTO_LLM_URL and HITHERTO_LLM_MODEL.")
    return LlmReranker(model)


def _embedder(text: str, key: SecretStr | None) -> Embedder:
    spec = parse(text, "embedder")
    if spec.url:
        return (TeiEmbedder if spec.backend == "tei" else OpenAIEmbedder)(spec, _reveal(key))
    return OnnxEmbedder(spec) if spec.backend == "onnx" else TorchEmbedder(spec)


def _reveal(key: SecretStr | None) -> str | None:
    return key.get_secret_value().strip() if key else None  # a secret made from a file ends in a line break
