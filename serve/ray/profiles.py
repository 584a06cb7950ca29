"""The starting points for the builder's arguments. The GPU shares are estimates: none has run on a GPU."""

from typing import Any, Literal

Profile = Literal["cpu", "gpu-24gb", "gpu-80gb"]

# One embedder on both cards, so that moving to the larger one needs no re-embedding.
_GPU_SETTINGS = {"embedder": "torch:Qwen/Qwen3-Embedding-0.6B?device=cuda", "recipe": "thorough"}
_QWEN = {"language_model_only": True, "reasoning_parser": "qwen3"}
_GPU_POOLS = {"query": {"min_replicas": 2, "max_replicas": 8, "cpus": 1}, "ingest": {"cpus": 1}}

PROFILES: dict[Profile, dict[str, Any]] = {
    # On a CPU an ingest replica embeds as fast as another process would, and saves a hop for each text.
    "cpu": {"bulk_embedder": None},
    "gpu-24gb": {
        **_GPU_POOLS,
        "embedder": {"cpus": 1, "gpus": 0.1},
        "bulk_embedder": {"cpus": 1, "gpus": 0.1},
        "reranker": {"cpus": 1, "gpus": 0.1},
        "llm": {
            "model": "Qwen/Qwen3.5-9B",
            "context_window": 16_384,
            "gpus": 0.7,
            "engine": {**_QWEN, "quantization": "fp8"},
        },
    },
    "gpu-80gb": {
        **_GPU_POOLS,
        "embedder": {"cpus": 1, "gpus": 0.05},
        "bulk_embedder": {"cpus": 1, "gpus": 0.1},
        "reranker": {"cpus": 1, "gpus": 0.2},
        "llm": {"model": "Qwen/Qwen3.8-27B-FP8", "context_window": 32_768, "gpus": 0.65, "engine": _QWEN},
    },
}

# Defaults for settings, which a `HITHERTO_*` variable overrides.
SETTINGS: dict[Profile, dict[str, Any]] = {
    "cpu": {},
    "gpu-24gb": {
        **_GPU_SETTINGS,
        "reranker": "torch:Alibaba-NLP/gte-reranker-modernbert-base?device=cuda",
        "workers": 16,
    },
    "gpu-80gb": {**_GPU_SETTINGS, "reranker": "torch:Qwen/Qwen3-Reranker-4B?device=cuda", "workers": 32},
}
