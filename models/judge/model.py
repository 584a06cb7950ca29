"""The judge that ships in the package, on ONNX Runtime. training/README.md is its model card."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from hitherto import tracing
from hitherto.models.base import Lazy, default_threads
from hitherto.models.judge.inputs import HEADS, KINDS, VERDICTS, Encoder, Kind, Utterance, Verdict
from hitherto.models.onnx.encoder import open_session, spread
from hitherto.models.protocols import Floats

_NAME = "hitherto-judge"


class OnnxJudge:
    """An int8 model's output depends on what shares its batch, so each input is run alone."""

    def __init__(self) -> None:
        self._model = Lazy(_load)

    def kinds(self, sentences: Sequence[str]) -> list[dict[Kind, float]]:
        ids, markers = self._encoder.passage(sentences)
        with tracing.model_span("judge_kinds", _NAME, len(sentences)):
            rows = _softmax(self._run(ids)[markers, HEADS["kind"]])
        return [dict(zip(KINDS, row, strict=True)) for row in rows.tolist()]

    def verdicts(self, pairs: Sequence[tuple[Utterance, Utterance]]) -> list[dict[Verdict, float]]:
        if not pairs:
            return []
        with tracing.model_span("judge_verdicts", _NAME, len(pairs)):
            return spread(self._verdict, pairs, default_threads())

    def fidelity(self, sentence: str, source: Utterance) -> float:
        ids = self._encoder.pair(Utterance(source.speaker, sentence), source)
        with tracing.model_span("judge_fidelity", _NAME):
            return float(_softmax(self._run(ids)[0, HEADS["fidelity"]])[0])

    def _verdict(self, pair: tuple[Utterance, Utterance]) -> dict[Verdict, float]:
        row = _softmax(self._run(self._encoder.pair(*pair))[0, HEADS["verdict"]])
        return dict(zip(VERDICTS, row.tolist(), strict=True))

    @property
    def _encoder(self) -> Encoder:
        return self._model()[0]

    def _run(self, ids: list[int]) -> Floats:
        logits: Floats = self._model()[1].run(None, {"ids": np.array([ids], dtype=np.int64)})[0][0]
        return logits


@cache  # every `Memory` of a process shares one copy
def _load() -> tuple[Encoder, Any]:
    from tokenizers import Tokenizer

    data = files("hitherto.models.judge") / "data"
    tokenizer = Tokenizer.from_str((data / "tokenizer.json").read_text(encoding="utf-8"))
    return Encoder(tokenizer), open_session((data / "judge.onnx").read_bytes(), "the built-in judge")


def _softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    shares: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return shares
