# Rendered from helm/ by `python k8s/render.py`. It needs the Secret of docs/guides/deployment.md.
---
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: hitherto-reembed-645655
  labels:
    app.kubernetes.io/part-of: hitherto
    app.kubernetes.io/instance: "hitherto"
spec:
  entrypoint: python -m hitherto.serve.ray.reembed --profile gpu-24gb --actors 1 --gpus 1
  backoffLimit: 2
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 300
  submitterPodTemplate:
    metadata:
      labels:
        app.kubernetes.io/part-of: hitherto
        app.kubernetes.io/instance: "hitherto"
        app.kubernetes.io/component: reembed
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
      containers:
        - name: submitter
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
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          env:
            - {name: HOME, value: /home/hitherto}
            - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
            - {name: RAY_DEDUP_LOGS, value: "0"}
            - {name: RAY_SERVE_QUEUE_LENGTH_RESPONSE_DEADLINE_S, value: "1"}
            - {name: VLLM_NO_USAGE_STATS, value: "1"}
            - {name: HF_HUB_DISABLE_TELEMETRY, value: "1"}
            - {name: NVIDIA_VISIBLE_DEVICES, value: void}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: home, emptyDir: {}}
        - {name: ray-config, configMap: {name: hitherto-ray}}
        - {name: models, emptyDir: {sizeLimit: 60Gi}}
  rayClusterSpec:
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
            app.kubernetes.io/component: reembed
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
                - {name: NVIDIA_VISIBLE_DEVICES, value: void}
              ports:
                - {name: metrics, containerPort: 8080}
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
      - groupName: gpu
        replicas: 1
        minReplicas: 1
        maxReplicas: 1
        rayStartParams:
          object-store-memory: "500000000"
        template:
          metadata:
            labels:
              app.kubernetes.io/part-of: hitherto
              app.kubernetes.io/instance: "hitherto"
              app.kubernetes.io/component: reembed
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
                ports:
                  - {name: metrics, containerPort: 8080}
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
                  httpGet: {path: /api/healthz, port: 52365}
                  periodSeconds: 5
                  timeoutSeconds: 5
                  failureThreshold: 2
            volumes:
              - {name: tmp, emptyDir: {}}
              - {name: home, emptyDir: {}}
              - {name: ray-config, configMap: {name: hitherto-ray}}
              - {name: models, emptyDir: {sizeLimit: 60Gi}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hitherto-reembed
  labels:
    app.kubernetes.io/part-of: hitherto
    app.kubernetes.io/instance: "hitherto"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/part-of: hitherto
      app.kubernetes.io/instance: "hitherto"
      app.kubernetes.io/component: reembed
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/part-of: hitherto
              app.kubernetes.io/instance: "hitherto"
              app.kubernetes.io/component: reembed
    - from:
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              app.kubernetes.io/component: kuberay-operator
      ports:
        - port: 8265
        - port: 8000
  egress:
    - to:
        - namespaceSelector: {}
        - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}
        - ipBlock: {cidr: "::/0", except: ["fe80::/10", "fd00:ec2::/32", "fd20:ce::/32"]}
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
