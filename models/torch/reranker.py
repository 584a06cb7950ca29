"""Rerankers on torch and transformers: cross-encoders, and Qwen3's yes-or-no language models."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hitherto import tracing
from hitherto.errors import ConfigurationError
from hitherto.models.base import Lazy, readable, relevance
from hitherto.models.prefixes import TASK
from hitherto.models.protocols import Floats, Reranker
from hitherto.models.spec import Spec
from hitherto.models.torch.encoder import Tensors, TorchModel, last_token, load_config

# The prompt that Qwen3's rerankers were trained on, which must be matched to the letter.
_OPENING = (
    "<|im_start|>system\nJudge whether the Document meets the requirements based on the Query and the "
    'Instruct provided. Note that the answer can only be "yes" or "no".<|im_end|>\n<|im_start|>user\n'
)
_CLOSING = "<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n\n"


class TorchReranker:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._scorer = Lazy(self._load)

    def score(self, query: str, texts: Sequence[str]) -> Floats:
        if not texts:
            return np.empty(0, dtype=np.float32)
        with tracing.model_span("rerank", self._spec.model, len(texts)):
            return self._scorer().score(query, texts)

    def _load(self) -> Reranker:
        kinds = load_config(self._spec.model).architectures or []
        if "Qwen3ForSequenceClassification" in kinds:  # given plain pairs, its scores are close to random
            raise ConfigurationError(f"{self._spec.model} is a conversion. Use the original Qwen3 reranker.")
        return _YesNoReranker(self._spec) if "Qwen3ForCausalLM" in kinds else _CrossEncoder(self._spec)


class _CrossEncoder:
    def __init__(self, spec: Spec) -> None:
        self._model = TorchModel(spec, "AutoModelForSequenceClassification", spec.max_tokens or 512)
        if self._model.module.config.num_labels > 2:
            raise ConfigurationError(f"{spec.model} is not a reranker: it has more than two labels.")

    def score(self, query: str, texts: Sequence[str]) -> Floats:
        model = self._model
        query = readable(query, model.max_tokens)
        pairs = [model.tokenizer.encode(query, readable(text, model.max_tokens)) for text in texts]
        ids, types = [pair.ids for pair in pairs], [pair.type_ids for pair in pairs]
        return relevance(model.run(lambda inputs: model.module(**inputs).logits, ids, types))


class _YesNoReranker:
    """The score is how much likelier the model is to answer yes than no."""

    def __init__(self, spec: Spec) -> None:
        self._model = TorchModel(spec, "AutoModelForCausalLM", spec.max_tokens or 1024)
        tokenizer = self._model.tokenizer
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = False  # only the fixed prompt may hold control tokens
        self._opening, self._closing = self._ids(_OPENING), self._ids(_CLOSING)
        tokenizer.encode_special_tokens = True
        yes, no = tokenizer.token_to_id("yes"), tokenizer.token_to_id("no")
        if yes is None or no is None:
            raise ConfigurationError(f"{spec.model} is not a reranker: it cannot answer yes or no.")
        # Two rows of the output layer are all that is needed of its 150,000.
        words = self._model.module.get_output_embeddings().weight.detach()
        self._direction = words[yes].float() - words[no].float()

    def score(self, query: str, texts: Sequence[str]) -> Floats:
        limit = self._model.max_tokens
        # The query may take half of the room, so that some of each text is always read.
        asked = self._ids(f"<Instruct>: {TASK}\n<Query>: {readable(query, limit)}\n")[: limit // 2]
        shown = [self._ids(f"<Document>: {readable(text, limit)}")[: limit - len(asked)] for text in texts]
        return self._model.run(self._margin, [self._opening + asked + each + self._closing for each in shown])

    def _margin(self, inputs: Tensors) -> Any:
        states = self._model.module.model(**inputs, use_cache=False).last_hidden_state
        return last_token(states, inputs["attention_mask"]).float() @ self._direction

    def _ids(self, text: str) -> list[int]:
        ids: list[int] = self._model.tokenizer.encode(text, add_special_tokens=False).ids
        return ids
