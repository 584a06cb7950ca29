# See docs/guides/deployment.md. For a GPU profile, add its file: -f helm/profiles/gpu-24gb.yaml
profile: cpu

image:
  # No image is published. Build one from the Dockerfile and push it to your own registry.
  repository: hitherto
  # Default: the chart's appVersion, then -cpu or -gpu.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []
  # The release of Ray in the image.
  rayVersion: 2.61.0

# A Secret of your own, with admin-key (20 characters or more), auth_token and store-password, and if you need
# them chat-key, llm-key, embedder-key, previous-embedder-key, reranker-key and hf-token. Without one, the chart
# makes random values and keeps them across upgrades. That needs a live cluster: name one for `helm template` or GitOps.
existingSecret: ""

# Settings by name, such as embedder or index_cache_bytes. Every pod gets them as HITHERTO_* variables.
# Keys and passwords are refused here: they belong in the Secret.
settings: {}
# Other variables for those pods, as in a container's `env`.
env: []

# The Serve builder's arguments, laid over its profile; see docs/guides/ray.md. A model pool or llm may be null.
# Pods are added when reserved CPUs run out, so each replica reserves a whole one.
serve:
  query: {min_replicas: 2, max_replicas: 8, cpus: 1}
  ingest: {cpus: 1}
  embedder: {cpus: 1}
  bulk_embedder: {}
  reranker: {cpus: 1}
  llm: {}

head:
  resources:
    requests: {cpu: 1, memory: 4Gi}
    limits: {memory: 4Gi}
  annotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

workers:
  # A worker pod with nothing on it is removed after this long.
  idleSeconds: 300
  cpu:
    minReplicas: 2
    maxReplicas: 8
    resources:
      requests: {cpu: 2, memory: 6Gi}
      limits: {memory: 6Gi}
    annotations: {}
    nodeSelector: {}
    tolerations: []
    affinity: {}
  gpu:
    # With a maximum of 0 there is no GPU group.
    minReplicas: 0
    maxReplicas: 0
    resources:
      requests: {cpu: 6, memory: 28Gi}
      limits: {memory: 28Gi, nvidia.com/gpu: 1}
    runtimeClassName: ""
    annotations: {}
    nodeSelector: {}
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
    affinity: {}

service:
  annotations: {}

store:
  # A postgresql:// or bolt:// URL of a database elsewhere, without the user and password. The chart then runs no Memgraph.
  url: ""
  user: hitherto
  # Or a Secret that holds the whole URL, with the user and password, as database operators make.
  urlSecret: {name: "", key: uri}

memgraph:
  image: memgraph/memgraph:3.12.0
  cpu: 2
  # The pod's memory. Memgraph is told to keep within 85% of it, so that a write fails before the pod is killed.
  memoryGiB: 8
  storage: 40Gi
  storageClass: ""
  extraFlags: []
  annotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# By default each pod downloads its models into a volume of its own, which lasts as long as the pod.
modelCache:
  # One ReadWriteMany claim for all pods: made by the chart, or yours.
  shared: false
  existingClaim: ""
  size: 20Gi
  storageClass: ""

# Each list holds NetworkPolicy peers, and an empty one lets nobody in.
networkPolicy:
  enabled: true
  # Who may call the API. Default: the pods of this namespace.
  clients:
    - podSelector: {}
  # The KubeRay operator. Narrow this to its namespace.
  operator:
    - namespaceSelector: {}
      podSelector:
        matchLabels: {app.kubernetes.io/component: kuberay-operator}
  # Who may read Ray's metrics, and who else may reach Memgraph.
  monitoring: []
  storeClients: []
  # Keeps pods from the link-local addresses where clouds serve metadata and credentials.
  blockMetadata: true
  # More egress rules, for when it is on.
  extraEgress: []

# A RayJob, on a cluster of its own, that moves every graph to settings.embedder.
reembed:
  enabled: false
  # Pods like those of the GPU group if there is one, and else the CPU group.
  workers: 1

# A CronJob that runs `hitherto sync` over a volume. The cluster's workers read what it stores.
sync:
  enabled: false
  schedule: "*/30 * * * *"
  graph: ""
  # Any volume source, such as {persistentVolumeClaim: {claimName: handbook}}. It is mounted read-only.
  volume: {}
  subPath: ""
  extraArgs: []
  deadlineSeconds: 3600
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 4Gi}
  annotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
