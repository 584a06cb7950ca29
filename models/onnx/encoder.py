"""A transformer encoder and its tokenizer on ONNX Runtime, one sequence a call."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from hitherto.errors import ConfigurationError
from hitherto.models import download
from hitherto.models.protocols import Floats
from hitherto.models.spec import Spec

Item = TypeVar("Item")
T = TypeVar("T")

# Quantised first. These are the layouts of Transformers.js, sentence-transformers and Optimum.
_FILES = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
_INPUTS = {"input_ids", "attention_mask", "token_type_ids"}


class OnnxModel:
    """An int8 model's output depends on what shares its batch, so each sequence goes alone.

    A call runs on the caller's thread and holds no lock, so calls never wait for one another.
    """

    def __init__(self, spec: Spec, max_tokens: int) -> None:
        graph = download.require(spec.model, *([spec.file] if spec.file else _FILES))
        self._tokenizer = download.load_tokenizer(spec.model, max_tokens)
        self._session = open_session(graph, spec.model)
        inputs = {each.name for each in self._session.get_inputs()}
        if unknown := sorted(inputs - _INPUTS):
            raise ConfigurationError(f"{spec.model} is not a text encoder: it wants {unknown[0]}.")
        self._masked, self._typed = "attention_mask" in inputs, "token_type_ids" in inputs
        self._outputs = [self._session.get_outputs()[0].name]
        self._ones = np.ones((1, max_tokens), dtype=np.int64)
        if spec.max_tokens:
            self._try_longest(spec.model, max_tokens)

    def _try_longest(self, model: str, max_tokens: int) -> None:
        """Fail now, and not on the first long text."""
        try:
            self.run("a " * max_tokens)
        except Exception as error:
            raise ConfigurationError(f"{model} cannot read {max_tokens} tokens. Lower max_tokens.") from error

    def run(self, text: str, pair: str | None = None) -> Floats:
        """The model's first output for one text, or one pair."""
        encoding = self._tokenizer.encode(text, pair)
        feed: dict[str, Any] = {"input_ids": np.array([encoding.ids], dtype=np.int64)}
        if self._masked:
            feed["attention_mask"] = self._ones[:, : len(encoding)]
        if self._typed:
            feed["token_type_ids"] = np.array([encoding.type_ids], dtype=np.int64)
        output: Floats = self._session.run(self._outputs, feed)[0][0]
        return output


def open_session(graph: Path | bytes, name: str) -> Any:
    """A session that runs on the caller's thread."""
    download.silence_telemetry()
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the application imported it first
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        # On a CPU that fused kernel is slower than the two that it replaces.
        return onnxruntime.InferenceSession(
            graph, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )
    except Exception as error:  # its errors have no narrower base
        raise ConfigurationError(f"Cannot load {name}: {error}") from error


def spread(work: Callable[[Item], T], texts: Sequence[Item], threads: int) -> list[T]:
    """Results in order. The threads belong to this call, so no other caller queues behind it."""
    threads = min(threads, len(texts) // 2)
    if threads < 2:
        return [work(text) for text in texts]
    with ThreadPoolExecutor(threads, "hitherto-model") as pool:
        return list(pool.map(work, texts))
