# Rendered from helm/ by `python k8s/render.py`. It needs the Secret of docs/guides/deployment.md.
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
            max_replicas: 4
          ingest:
            cpus: 1
            resources:
              cpu_node: 1
          profile: cpu
          query:
            cpus: 1
            max_replicas: 8
            min_replicas: 2
            resources:
              cpu_node: 1
          reranker:
            cpus: 1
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
              image: "hitherto:0.1.0-cpu"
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
                  memory: 4Gi
                requests:
                  cpu: 1
                  memory: 4Gi
              env:
                - {name: HOME, value: /home/hitherto}
                - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
                - {name: RAY_DEDUP_LOGS, value: "0"}
                - {name: RAY_SERVE_QUEUE_LENGTH_RESPONSE_DEADLINE_S, value: "1"}
                - {name: VLLM_NO_USAGE_STATS, value: "1"}
                - {name: HF_HUB_DISABLE_TELEMETRY, value: "1"}
                - {name: HF_HOME, value: /models}
                - name: HITHERTO_STORE
                  valueFrom: {secretKeyRef: {name: "hitherto-postgres", key: "uri"}}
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
            - {name: models, emptyDir: {sizeLimit: 20Gi}}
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
                image: "hitherto:0.1.0-cpu"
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
                  - name: HITHERTO_STORE
                    valueFrom: {secretKeyRef: {name: "hitherto-postgres", key: "uri"}}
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
              - {name: models, emptyDir: {sizeLimit: 20Gi}}
