# The extraction model, the embedder and the reranker share one 24 GB card. The sizes are estimates.
profile: gpu-24gb
head:
  # It imports vLLM to build the application.
  resources:
    requests: {cpu: 2, memory: 8Gi}
    limits: {memory: 8Gi}
workers:
  gpu:
    minReplicas: 1
    maxReplicas: 2
modelCache:
  size: 60Gi
