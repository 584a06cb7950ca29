{{/* What every pod's spec has. Takes root, place (its values) and, for a pod that needs them, user and group. */}}
{{- define "hitherto.pod" -}}
{{- /* Kubernetes would otherwise turn a Service named hitherto into a HITHERTO_PORT variable. */ -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ .user | default 10001 }}
  runAsGroup: {{ .group | default 10001 }}
  {{- if not .keepOwners }}
  fsGroup: {{ .group | default 10001 }}
  fsGroupChangePolicy: OnRootMismatch
  {{- end }}
  seccompProfile: {type: RuntimeDefault}
{{- with .root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $key, $value := pick .place "nodeSelector" "tolerations" "affinity" "runtimeClassName" }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{/* A pod's metadata. Takes root, place and component. */}}
{{- define "hitherto.podMetadata" -}}
labels:
  {{- include "hitherto.componentLabels" (list .root .component) | nindent 2 }}
{{- with .place.annotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "hitherto.unprivileged" -}}
allowPrivilegeEscalation: false
capabilities: {drop: [ALL]}
{{- end }}

{{/* What every container of our image has, ending in its volumeMounts. */}}
{{- define "hitherto.container" -}}
image: {{ include "hitherto.image" . }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  {{- include "hitherto.unprivileged" . | nindent 2 }}
  readOnlyRootFilesystem: true
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  - {name: home, mountPath: /home/hitherto}
  - {name: ray-config, mountPath: /home/hitherto/ray_bootstrap_config.yaml, subPath: ray_bootstrap_config.yaml}
  - {name: models, mountPath: /models}
{{- end }}

{{- define "hitherto.volumes" -}}
- {name: tmp, emptyDir: {}}
- {name: home, emptyDir: {}}
- {name: ray-config, configMap: {name: {{ include "hitherto.name" . }}-ray}}
{{- with .Values.modelCache }}
{{- if or .shared .existingClaim }}
- name: models
  persistentVolumeClaim:
    claimName: {{ .existingClaim | default (print (include "hitherto.name" $) "-models") | quote }}
{{- else }}
- {name: models, emptyDir: {sizeLimit: {{ .size }}}}
{{- end }}
{{- end }}
{{- end }}

{{- define "hitherto.quietEnv" -}}
- {name: HOME, value: /home/hitherto}
- {name: RAY_USAGE_STATS_ENABLED, value: "0"}
- {name: RAY_DEDUP_LOGS, value: "0"}
- {name: RAY_SERVE_QUEUE_LENGTH_RESPONSE_DEADLINE_S, value: "1"}
- {name: VLLM_NO_USAGE_STATS, value: "1"}
- {name: HF_HUB_DISABLE_TELEMETRY, value: "1"}
{{- end }}

{{/*
The store, the models and their keys. Takes root and settings.
They are not in a ConfigMap because KubeRay replaces a cluster only when its spec changes.
*/}}
{{- define "hitherto.env" -}}
{{- $root := .root -}}
{{- $secret := include "hitherto.secretName" $root -}}
{{- $store := $root.Values.store -}}
{{ include "hitherto.quietEnv" $root }}
- {name: HF_HOME, value: /models}
{{- if $store.urlSecret.name }}
- name: HITHERTO_STORE
  valueFrom: {secretKeyRef: {name: {{ quote $store.urlSecret.name }}, key: {{ quote $store.urlSecret.key }}}}
{{- else }}
- {name: HITHERTO_STORE, value: {{ $store.url | default (printf "bolt://%s-memgraph:7687" (include "hitherto.name" $root)) | replace "$" "$$" | quote }}}
{{- end }}
{{- if and $store.user (not $store.urlSecret.name) }}
- {name: HITHERTO_STORE_USER, value: {{ quote $store.user }}}
- name: HITHERTO_STORE_PASSWORD
  valueFrom: {secretKeyRef: {name: {{ $secret }}, key: store-password}}
{{- end }}
{{- range list "llm-key" "embedder-key" "previous-embedder-key" "reranker-key" "hf-token" }}
- name: {{ if ne . "hf-token" }}HITHERTO_{{ end }}{{ upper . | replace "-" "_" }}
  valueFrom: {secretKeyRef: {name: {{ $secret }}, key: {{ . }}, optional: true}}
{{- end }}
{{- range $name, $value := .settings }}
{{- if not (kindIs "invalid" $value) }}
{{- /* Kubernetes expands $(NAME) in a value, and reads $$ as $. */}}
- {name: HITHERTO_{{ upper $name }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | replace "$" "$$" | quote }}}
{{- end }}
{{- end }}
{{- with $root.Values.env }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* The embedder that the cluster runs. */}}
{{- define "hitherto.embedder" -}}
{{ .Values.settings.embedder | default (index (.Files.Get "builder.json" | fromJson).profiles .Values.profile).embedder }}
{{- end }}
