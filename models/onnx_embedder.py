"""The default embedder: a small int8 model on ONNX Runtime."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from hitherto.models.protocols import Floats

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"


class OnnxEmbedder:
    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self.name = model
        self._lock = threading.Lock()
        self._parts: tuple[Any, Any] | None = None

    def embed(self, texts: Sequence[str]) -> Floats:
        # An int8 model's output depends on what shares its batch, so each text goes alone.
        return np.array([self.embed_query(text) for text in texts], dtype=np.float32)

    def embed_query(self, text: str) -> Floats:
        session, tokenizer = self._load()
        ids = np.array([tokenizer.encode(text).ids])
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        vector: Floats = session.run(None, feed)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)

    def _load(self) -> tuple[Any, Any]:
        with self._lock:
            if self._parts is None:
                import onnxruntime
                from huggingface_hub import hf_hub_download
                from tokenizers import Tokenizer

                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = 1
                session = onnxruntime.InferenceSession(
                    hf_hub_download(self.name, "onnx/model_quantized.onnx"), options
                )
                tokenizer = Tokenizer.from_file(hf_hub_download(self.name, "tokenizer.json"))
                tokenizer.no_padding()
                tokenizer.enable_truncation(256)
                self._parts = session, tokenizer
            return self._parts
