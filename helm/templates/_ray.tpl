{{/* A Ray node's pod template. Takes root, component (ray or reembed), group (head, cpu or gpu) and place. */}}
{{- define "hitherto.rayPod" -}}
{{- $head := eq .group "head" -}}
{{- $serves := eq .component "ray" -}}
metadata:
  {{- include "hitherto.podMetadata" . | nindent 2 }}
spec:
  {{- include "hitherto.pod" (pick . "root" "place") | nindent 2 }}
  {{- /* Only the autoscaler, beside the service's head, talks to Kubernetes. */}}
  automountServiceAccountToken: {{ and $head $serves }}
  restartPolicy: Never
  terminationGracePeriodSeconds: 120
  containers:
    - name: ray
      {{- include "hitherto.container" .root | nindent 6 }}
      resources:
        {{- toYaml .place.resources | nindent 8 }}
      env:
        {{- include "hitherto.env" (dict "root" .root "settings" .root.Values.settings) | nindent 8 }}
        {{- if $serves }}
        - name: HITHERTO_ADMIN_KEY
          valueFrom: {secretKeyRef: {name: {{ include "hitherto.secretName" .root }}, key: admin-key}}
        - name: HITHERTO_CHAT_KEY
          valueFrom: {secretKeyRef: {name: {{ include "hitherto.secretName" .root }}, key: chat-key, optional: true}}
        {{- /* After the default of 5 seconds, a slow node's proxy would be restarted over and over. */}}
        - {name: RAY_SERVE_PROXY_READY_CHECK_TIMEOUT_S, value: "120"}
        {{- end }}
        {{- if ne .group "gpu" }}
        {{- /* A CUDA image would otherwise see every card of its node. */}}
        - {name: NVIDIA_VISIBLE_DEVICES, value: void}
        {{- end }}
      ports:
        - {name: metrics, containerPort: 8080}
        {{- if $serves }}
        - {name: serve, containerPort: 8000}
        {{- end }}
        {{- if $head }}
        - {name: gcs-server, containerPort: 6379}
        - {name: dashboard, containerPort: 8265}
        {{- end }}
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
        {{- if $head }}
        httpGet: {path: /api/gcs_healthz, port: 8265}
        {{- else if $serves }}
        {{- /* The proxy's own route: /readyz would take every pod out at once when the store is down. */}}
        httpGet: {path: /-/healthz, port: 8000}
        {{- else }}
        httpGet: {path: /api/healthz, port: 52365}
        {{- end }}
        periodSeconds: 5
        timeoutSeconds: 5
        failureThreshold: 2
  volumes:
    {{- include "hitherto.volumes" .root | nindent 4 }}
{{- end }}

{{/* A cluster's version, token and head. Takes root and component. */}}
{{- define "hitherto.rayHead" -}}
rayVersion: {{ quote .root.Values.image.rayVersion }}
authOptions:
  mode: token
  secretName: {{ include "hitherto.secretName" .root }}
headGroupSpec:
  serviceType: ClusterIP
  rayStartParams:
    {{- /* No replica runs on the head. */}}
    num-cpus: "0"
    object-store-memory: "500000000"
    disable-usage-stats: "true"
  template:
    {{- include "hitherto.rayPod" (dict "root" .root "component" .component "group" "head" "place" .root.Values.head) | nindent 4 }}
{{- end }}

{{/* One worker group. Takes root, component, group, min and max. */}}
{{- define "hitherto.rayWorkers" -}}
- groupName: {{ .group }}
  replicas: {{ int .min }}
  minReplicas: {{ int .min }}
  maxReplicas: {{ int .max }}
  rayStartParams:
    object-store-memory: "500000000"
    {{- if eq .group "cpu" }}
    {{- /* Quoted twice, because KubeRay puts it into a shell command. */}}
    resources: {{ dict "cpu_node" 1000 | toJson | quote | squote }}
    {{- end }}
  template:
    {{- include "hitherto.rayPod" (dict "root" .root "component" .component "group" .group "place" (get .root.Values.workers .group)) | nindent 4 }}
{{- end }}
