# Rendered from helm/ by `python k8s/render.py`. It needs the Secret of docs/guides/deployment.md.
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hitherto-memgraph
  labels:
    app.kubernetes.io/part-of: hitherto
    app.kubernetes.io/instance: "hitherto"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/part-of: hitherto
      app.kubernetes.io/instance: "hitherto"
      app.kubernetes.io/component: memgraph
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/instance: hitherto
              app.kubernetes.io/part-of: hitherto
      ports:
        - port: 7687
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hitherto-ray
  labels:
    app.kubernetes.io/part-of: hitherto
    app.kubernetes.io/instance: "hitherto"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/part-of: hitherto
      app.kubernetes.io/instance: "hitherto"
      app.kubernetes.io/component: ray
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/part-of: hitherto
              app.kubernetes.io/instance: "hitherto"
              app.kubernetes.io/component: ray
    - from:
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              app.kubernetes.io/component: kuberay-operator
      ports:
        - port: 8265
        - port: 8000
    - from:
        - podSelector: {}
      ports:
        - port: 8000
  egress:
    - to:
        - namespaceSelector: {}
        - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}
        - ipBlock: {cidr: "::/0", except: ["fe80::/10", "fd00:ec2::/32", "fd20:ce::/32"]}
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
---
# Without this file in its home folder, a Ray head asks three clouds' metadata services where it is running,
# even with usage statistics off.
apiVersion: v1
kind: ConfigMap
metadata:
  name: hitherto-ray
  labels:
    app.kubernetes.io/part-of: hitherto
    app.kubernetes.io/instance: "hitherto"
data:
  ray_bootstrap_config.yaml: "{}"
---
apiVersion: v1
kind: Service
metadata:
  name: hitherto-memgraph
  labels:
    app.kubernetes.io/part-of: hitherto
    app.kubernetes.io/instance: "hitherto"
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/part-of: hitherto
    app.kubernetes.io/instance: "hitherto"
    app.kubernetes.io/component: memgraph
  ports:
    - {name: bolt, port: 7687, targetPort: bolt}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hitherto-memgraph
  labels:
    app.kubernetes.io/part-of: hitherto
    app.kubernetes.io/instance: "hitherto"
spec:
  replicas: 1
  serviceName: hitherto-memgraph
  selector:
    matchLabels:
      app.kubernetes.io/part-of: hitherto
      app.kubernetes.io/instance: "hitherto"
      app.kubernetes.io/component: memgraph
  template:
    metadata:
      labels:
        app.kubernetes.io/part-of: hitherto
        app.kubernetes.io/instance: "hitherto"
        app.kubernetes.io/component: memgraph
    spec:
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 101
        runAsGroup: 103
        fsGroup: 103
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 900
      containers:
        - name: memgraph
          image: "memgraph/memgraph:3.12.0"
          args:
            - --data-directory=/var/lib/memgraph/mg_data
            - --storage-wal-enabled=true
            - --storage-wal-file-flush-every-n-tx=1
            - --storage-snapshot-interval-sec=300
            - --data-recovery-on-startup=true
            - --storage-properties-on-edges=true
            - --query-execution-timeout-sec=86400
            - --telemetry-enabled=false
            - --also-log-to-stderr=true
            - --memory-limit=6963
          env:
            - {name: MEMGRAPH_USER, value: "hitherto"}
            - name: MEMGRAPH_PASSWORD
              valueFrom: {secretKeyRef: {name: "hitherto", key: store-password}}
          ports:
            - {name: bolt, containerPort: 7687}
          resources:
            requests: {cpu: 2, memory: 8Gi}
            limits: {memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          startupProbe: {tcpSocket: {port: bolt}, periodSeconds: 5, failureThreshold: 1440}
          readinessProbe: {tcpSocket: {port: bolt}, periodSeconds: 5}
          livenessProbe: {tcpSocket: {port: bolt}, periodSeconds: 10, failureThreshold: 12}
          volumeMounts:
            - {name: data, mountPath: /var/lib/memgraph}
            - {name: logs, mountPath: /var/log/memgraph}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: logs, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 40Gi}}
---
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: hitherto
  labels:
    app.kubernetes.io/part-of: hitherto
    app.kubernetes.io/instance: "hitherto"
spec:
  excludeHeadPodFromServeSvc: true
  serveService:
    metadata:
      name: hitherto-serve-svc
    spec:
      type: ClusterIP
      ports:
        - {name: serve, port: 8000}
  serveConfigV2: |
    proxy_location: EveryNode
    http_options: {host: 0.0.0.0, port: 8000}
    logging_config: {enable_access_log: false}
    applications:
      - name: hitherto
        route_prefix: /
        import_path: hitherto.serve.ray.app:build
        args:
          embedder:
            cpus: 1
          ingest:
            cpus: 1
            resources:
              cpu_node: 1
          profile: gpu-24gb
          query:
            cpus: 1
            max_replicas: 8
            min_replicas: 2
            resources:
              cpu_node: 1
          reranker:
            cpus: 1
      - name: llm
        route_prefix: /llm
        import_path: ray.serve.llm:build_openai_app
        args:
          ingress_cls_config: {ingress_cls: "hitherto.serve.ray.llm:GatedIngress"}
          llm_configs:
            - model_loading_config: {model_id: "Qwen/Qwen3.5-9B", model_source: "Qwen/Qwen3.5-9B"}
              engine_kwargs:
                gpu_memory_utilization: 0.7
                kv_cache_memory_bytes: 3221225472
                language_model_only: true
                max_model_len: 16384
                max_num_seqs: 32
                quantization: fp8_per_tensor
                reasoning_parser: qwen3
                tensor_parallel_size: 1
              placement_group_config: {bundle_per_worker: {GPU: 0.7}}
              deployment_config:
                autoscaling_config: {min_replicas: 1, max_replicas: 1}
              runtime_env: {env_vars: {VLLM_NO_USAGE_STATS: "1"}}
  rayClusterConfig:
    enableInTreeAutoscaling: true
    autoscalerOptions:
      version: v2
      idleTimeoutSeconds: 300
      imagePullPolicy: IfNotPresent
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      env:
        - {name: HOME, value: /home/hitherto}
        - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
        - {name: RAY_DEDUP_LOGS, value: "0"}
        - {name: RAY_SERVE_QUEUE_LENGTH_RESPONSE_DEADLINE_S, value: "1"}
        - {name: VLLM_NO_USAGE_STATS, value: "1"}
        - {name: HF_HUB_DISABLE_TELEMETRY, value: "1"}
        - {name: NVIDIA_VISIBLE_DEVICES, value: void}
    rayVersion: "2.61.0"
    authOptions:
      mode: token
      secretName: "hitherto"
    headGroupSpec:
      serviceType: ClusterIP
      rayStartParams:
        num-cpus: "0"
        object-store-memory: "500000000"
        disable-usage-stats: "true"
      template:
        metadata:
          labels:
            app.kubernetes.io/part-of: hitherto
            app.kubernetes.io/instance: "hitherto"
            app.kubernetes.io/component: ray
        spec:
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            fsGroup: 10001
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          automountServiceAccountToken: true
          restartPolicy: Never
          terminationGracePeriodSeconds: 120
          containers:
            - name: ray
              image: "hitherto:0.1.0-gpu"
              imagePullPolicy: IfNotPresent
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                readOnlyRootFilesystem: true
              volumeMounts:
                - {name: tmp, mountPath: /tmp}
                - {name: home, mountPath: /home/hitherto}
                - {name: ray-config, mountPath: /home/hitherto/ray_bootstrap_config.yaml, subPath: ray_bootstrap_config.yaml}
                - {name: models, mountPath: /models}
              resources:
                limits:
                  memory: 8Gi
                requests:
                  cpu: 2
                  memory: 8Gi
              env:
                - {name: HOME, value: /home/hitherto}
                - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
                - {name: RAY_DEDUP_LOGS, value: "0"}
                - {name: RAY_SERVE_QUEUE_LENGTH_RESPONSE_DEADLINE_S, value: "1"}
                - {name: VLLM_NO_USAGE_STATS, value: "1"}
                - {name: HF_HUB_DISABLE_TELEMETRY, value: "1"}
                - {name: HF_HOME, value: /models}
                - {name: HITHERTO_STORE, value: "bolt://hitherto-memgraph:7687"}
                - {name: HITHERTO_STORE_USER, value: "hitherto"}
                - name: HITHERTO_STORE_PASSWORD
                  valueFrom: {secretKeyRef: {name: "hitherto", key: store-password}}
                - name: HITHERTO_LLM_KEY
                  valueFrom: {secretKeyRef: {name: "hitherto", key: llm-key, optional: true}}
                - name: HITHERTO_EMBEDDER_KEY
                  valueFrom: {secretKeyRef: {name: "hitherto", key: embedder-key, optional: true}}
                - name: HITHERTO_PREVIOUS_EMBEDDER_KEY
                  valueFrom: {secretKeyRef: {name: "hitherto", key: previous-embedder-key, optional: true}}
                - name: HITHERTO_RERANKER_KEY
                  valueFrom: {secretKeyRef: {name: "hitherto", key: reranker-key, optional: true}}
                - name: HF_TOKEN
                  valueFrom: {secretKeyRef: {name: "hitherto", key: hf-token, optional: true}}
                - name: HITHERTO_ADMIN_KEY
                  valueFrom: {secretKeyRef: {name: "hitherto", key: admin-key}}
                - name: HITHERTO_CHAT_KEY
                  valueFrom: {secretKeyRef: {name: "hitherto", key: chat-key, optional: true}}
                - {name: RAY_SERVE_PROXY_READY_CHECK_TIMEOUT_S, value: "120"}
                - {name: NVIDIA_VISIBLE_DEVICES, value: void}
              ports:
                - {name: metrics, containerPort: 8080}
                - {name: serve, containerPort: 8000}
                - {name: gcs-server, containerPort: 6379}
                - {name: dashboard, containerPort: 8265}
              startupProbe:
                httpGet: {path: /api/healthz, port: 52365}
                periodSeconds: 5
                timeoutSeconds: 5
                failureThreshold: 60
              livenessProbe:
                httpGet: {path: /api/healthz, port: 52365}
                periodSeconds: 10
                timeoutSeconds: 5
                failureThreshold: 12
              readinessProbe:
                httpGet: {path: /api/gcs_healthz, port: 8265}
                periodSeconds: 5
                timeoutSeconds: 5
                failureThreshold: 2
          volumes:
            - {name: tmp, emptyDir: {}}
            - {name: home, emptyDir: {}}
            - {name: ray-config, configMap: {name: hitherto-ray}}
            - {name: models, emptyDir: {sizeLimit: 60Gi}}
    workerGroupSpecs:
      - groupName: cpu
        replicas: 2
        minReplicas: 2
        maxReplicas: 8
        rayStartParams:
          object-store-memory: "500000000"
          resources: '"{\"cpu_node\":1000}"'
        template:
          metadata:
            labels:
              app.kubernetes.io/part-of: hitherto
              app.kubernetes.io/instance: "hitherto"
              app.kubernetes.io/component: ray
          spec:
            enableServiceLinks: false
            securityContext:
              runAsNonRoot: true
              runAsUser: 10001
              runAsGroup: 10001
              fsGroup: 10001
              fsGroupChangePolicy: OnRootMismatch
              seccompProfile: {type: RuntimeDefault}
            automountServiceAccountToken: false
            restartPolicy: Never
            terminationGracePeriodSeconds: 120
            containers:
              - name: ray
                image: "hitherto:0.1.0-gpu"
                imagePullPolicy: IfNotPresent
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities: {drop: [ALL]}
                  readOnlyRootFilesystem: true
                volumeMounts:
                  - {name: tmp, mountPath: /tmp}
                  - {name: home, mountPath: /home/hitherto}
                  - {name: ray-config, mountPath: /home/hitherto/ray_bootstrap_config.yaml, subPath: ray_bootstrap_config.yaml}
                  - {name: models, mountPath: /models}
                resources:
                  limits:
                    memory: 6Gi
                  requests:
                    cpu: 2
                    memory: 6Gi
                env:
                  - {name: HOME, value: /home/hitherto}
                  - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
                  - {name: RAY_DEDUP_LOGS, value: "0"}
                  - {name: RAY_SERVE_QUEUE_LENGTH_RESPONSE_DEADLINE_S, value: "1"}
                  - {name: VLLM_NO_USAGE_STATS, value: "1"}
                  - {name: HF_HUB_DISABLE_TELEMETRY, value: "1"}
                  - {name: HF_HOME, value: /models}
                  - {name: HITHERTO_STORE, value: "bolt://hitherto-memgraph:7687"}
                  - {name: HITHERTO_STORE_USER, value: "hitherto"}
                  - name: HITHERTO_STORE_PASSWORD
                    valueFrom: {secretKeyRef: {name: "hitherto", key: store-password}}
                  - name: HITHERTO_LLM_KEY
                    valueFrom: {secretKeyRef: {name: "hitherto", key: llm-key, optional: true}}
                  - name: HITHERTO_EMBEDDER_KEY
                    valueFrom: {secretKeyRef: {name: "hitherto", key: embedder-key, optional: true}}
                  - name: HITHERTO_PREVIOUS_EMBEDDER_KEY
                    valueFrom: {secretKeyRef: {name: "hitherto", key: previous-embedder-key, optional: true}}
                  - name: HITHERTO_RERANKER_KEY
                    valueFrom: {secretKeyRef: {name: "hitherto", key: reranker-key, optional: true}}
                  - name: HF_TOKEN
                    valueFrom: {secretKeyRef: {name: "hitherto", key: hf-token, optional: true}}
                  - name: HITHERTO_ADMIN_KEY
                    valueFrom: {secretKeyRef: {name: "hitherto", key: admin-key}}
                  - name: HITHERTO_CHAT_KEY
                    valueFrom: {secretKeyRef: {name: "hitherto", key: chat-key, optional: true}}
                  - {name: RAY_SERVE_PROXY_READY_CHECK_TIMEOUT_S, value: "120"}
                  - {name: NVIDIA_VISIBLE_DEVICES, value: void}
                ports:
                  - {name: metrics, containerPort: 8080}
                  - {name: serve, containerPort: 8000}
                startupProbe:
                  httpGet: {path: /api/healthz, port: 52365}
                  periodSeconds: 5
                  timeoutSeconds: 5
                  failureThreshold: 60
                livenessProbe:
                  httpGet: {path: /api/healthz, port: 52365}
                  periodSeconds: 10
                  timeoutSeconds: 5
                  failureThreshold: 12
                readinessProbe:
                  httpGet: {path: /-/healthz, port: 8000}
                  periodSeconds: 5
                  timeoutSeconds: 5
                  failureThreshold: 2
            volumes:
              - {name: tmp, emptyDir: {}}
              - {name: home, emptyDir: {}}
              - {name: ray-config, configMap: {name: hitherto-ray}}
              - {name: models, emptyDir: {sizeLimit: 60Gi}}
      - groupName: gpu
        replicas: 1
        minReplicas: 1
        maxReplicas: 2
        rayStartParams:
          object-store-memory: "500000000"
        template:
          metadata:
            labels:
              app.kubernetes.io/part-of: hitherto
              app.kubernetes.io/instance: "hitherto"
              app.kubernetes.io/component: ray
          spec:
            enableServiceLinks: false
            securityContext:
              runAsNonRoot: true
              runAsUser: 10001
              runAsGroup: 10001
              fsGroup: 10001
              fsGroupChangePolicy: OnRootMismatch
              seccompProfile: {type: RuntimeDefault}
            tolerations:
            - effect: NoSchedule
              key: nvidia.com/gpu
              operator: Exists
            automountServiceAccountToken: false
            restartPolicy: Never
            terminationGracePeriodSeconds: 120
            containers:
              - name: ray
                image: "hitherto:0.1.0-gpu"
                imagePullPolicy: IfNotPresent
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities: {drop: [ALL]}
                  readOnlyRootFilesystem: true
                volumeMounts:
                  - {name: tmp, mountPath: /tmp}
                  - {name: home, mountPath: /home/hitherto}
                  - {name: ray-config, mountPath: /home/hitherto/ray_bootstrap_config.yaml, subPath: ray_bootstrap_config.yaml}
                  - {name: models, mountPath: /models}
                resources:
                  limits:
                    memory: 28Gi
                    nvidia.com/gpu: 1
                  requests:
                    cpu: 6
                    memory: 28Gi
                env:
                  - {name: HOME, value: /home/hitherto}
                  - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
                  - {name: RAY_DEDUP_LOGS, value: "0"}
                  - {name: RAY_SERVE_QUEUE_LENGTH_RESPONSE_DEADLINE_S, value: "1"}
                  - {name: VLLM_NO_USAGE_STATS, value: "1"}
                  - {name: HF_HUB_DISABLE_TELEMETRY, value: "1"}
                  - {name: HF_HOME, value: /models}
                  - {name: HITHERTO_STORE, value: "bolt://hitherto-memgraph:7687"}
                  - {name: HITHERTO_STORE_USER, value: "hitherto"}
                  - name: HITHERTO_STORE_PASSWORD
                    valueFrom: {secretKeyRef: {name: "hitherto", key: store-password}}
                  - name: HITHERTO_LLM_KEY
                    valueFrom: {secretKeyRef: {name: "hitherto", key: llm-key, optional: true}}
                  - name: HITHERTO_EMBEDDER_KEY
                    valueFrom: {secretKeyRef: {name: "hitherto", key: embedder-key, optional: true}}
                  - name: HITHERTO_PREVIOUS_EMBEDDER_KEY
                    valueFrom: {secretKeyRef: {name: "hitherto", key: previous-embedder-key, optional: true}}
                  - name: HITHERTO_RERANKER_KEY
                    valueFrom: {secretKeyRef: {name: "hitherto", key: reranker-key, optional: true}}
                  - name: HF_TOKEN
                    valueFrom: {secretKeyRef: {name: "hitherto", key: hf-token, optional: true}}
                  - name: HITHERTO_ADMIN_KEY
                    valueFrom: {secretKeyRef: {name: "hitherto", key: admin-key}}
                  - name: HITHERTO_CHAT_KEY
                    valueFrom: {secretKeyRef: {name: "hitherto", key: chat-key, optional: true}}
                  - {name: RAY_SERVE_PROXY_READY_CHECK_TIMEOUT_S, value: "120"}
                ports:
                  - {name: metrics, containerPort: 8080}
                  - {name: serve, containerPort: 8000}
                startupProbe:
                  httpGet: {path: /api/healthz, port: 52365}
                  periodSeconds: 5
                  timeoutSeconds: 5
                  failureThreshold: 60
                livenessProbe:
                  httpGet: {path: /api/healthz, port: 52365}
                  periodSeconds: 10
                  timeoutSeconds: 5
                  failureThreshold: 12
                readinessProbe:
                  httpGet: {path: /-/healthz, port: 8000}
                  periodSeconds: 5
                  timeoutSeconds: 5
                  failureThreshold: 2
            volumes:
              - {name: tmp, emptyDir: {}}
              - {name: home, emptyDir: {}}
              - {name: ray-config, configMap: {name: hitherto-ray}}
              - {name: models, emptyDir: {sizeLimit: 60Gi}}
