# No GPU: the ONNX embedder, and the built-in extractor unless settings.llm_url names a server.
profile: cpu
serve:
  embedder: {max_replicas: 4}
