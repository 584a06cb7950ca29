# The extraction model, the embedder and the reranker share one 80 GB card. The sizes are estimates.
profile: gpu-80gb
head:
  # It imports vLLM to build the application.
  resources:
    requests: {cpu: 2, memory: 8Gi}
    limits: {memory: 8Gi}
workers:
  gpu:
    minReplicas: 1
    maxReplicas: 2
    resources:
      requests: {cpu: 10, memory: 64Gi}
      limits: {memory: 64Gi}
modelCache:
  size: 100Gi
