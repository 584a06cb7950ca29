# docker build --target cpu --tag hitherto:0.1.0-cpu .
# docker build --target gpu --tag hitherto:0.1.0-gpu .

# The chart tells KubeRay the same release, in image.rayVersion.
ARG RAY_VERSION=2.61.0

FROM python:3.11-slim-bookworm AS wheel
WORKDIR /source
COPY . .
RUN pip wheel --no-deps --wheel-dir /wheel . && cp constraints.txt /wheel

# vLLM compiles kernels as it starts, so this is the base that has CUDA's compiler.
FROM nvidia/cuda:13.0.2-devel-ubuntu24.04 AS gpu
ARG RAY_VERSION
ARG EXTRAS=documents,memgraph,postgres,ray,torch,tracing,vllm
# `hitherto sync` runs git, and KubeRay's own probes run wget.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git wget python3-dev python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH
# Without constraints.txt, because vLLM needs older releases of several libraries.
RUN --mount=from=wheel,source=/wheel,target=/wheel \
    pip install --no-cache-dir "$(echo /wheel/*.whl)[$EXTRAS]" "ray==$RAY_VERSION"
# Without ray_bootstrap_config.yaml, Ray asks the clouds' metadata services where it is running.
RUN useradd --create-home --user-group --uid 10001 hitherto \
    && install --directory --owner hitherto --group hitherto /data /models \
    && echo '{}' > /home/hitherto/ray_bootstrap_config.yaml
USER 10001
WORKDIR /home/hitherto
ENV HITHERTO_DATA=/data HF_HOME=/models HF_HUB_DISABLE_TELEMETRY=1 RAY_USAGE_STATS_ENABLED=0 VLLM_NO_USAGE_STATS=1
EXPOSE 8420
CMD ["hitherto", "serve", "--host", "0.0.0.0"]

# Last, so that it is the default. The comments above apply here too.
FROM python:3.11-slim-bookworm AS cpu
ARG RAY_VERSION
ARG EXTRAS=documents,memgraph,postgres,ray,tracing
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git wget \
    && rm -rf /var/lib/apt/lists/*
RUN --mount=from=wheel,source=/wheel,target=/wheel \
    pip install --no-cache-dir --constraint /wheel/constraints.txt \
    "$(echo /wheel/*.whl)[$EXTRAS]" "ray==$RAY_VERSION"
RUN useradd --create-home --user-group --uid 10001 hitherto \
    && install --directory --owner hitherto --group hitherto /data /models \
    && echo '{}' > /home/hitherto/ray_bootstrap_config.yaml
USER 10001
WORKDIR /home/hitherto
ENV HITHERTO_DATA=/data HF_HOME=/models HF_HUB_DISABLE_TELEMETRY=1 RAY_USAGE_STATS_ENABLED=0
EXPOSE 8420
CMD ["hitherto", "serve", "--host", "0.0.0.0"]
