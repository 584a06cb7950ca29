{{- if .Values.sync.enabled }}
{{- $sync := .Values.sync }}
{{- /* No fsGroup: it would change the owner of the synced files. */}}
{{- $pod := dict "root" . "component" "sync" "place" $sync "keepOwners" true }}
{{- /* The cluster's embedders, so that vectors agree, but this pod has no GPU. */}}
{{- $settings := deepCopy .Values.settings }}
{{- $_ := set $settings "embedder" (include "hitherto.embedder" .) }}
{{- range $name, $model := pick $settings "embedder" "previous_embedder" "reranker" }}
{{- $_ := set $settings $name (regexReplaceAll "([?&]device=)cuda(:[0-9]+)?" ($model | default "") "${1}cpu") }}
{{- end }}
{{- $_ := set $settings "workers" 0 }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "hitherto.name" . }}-sync
  labels:
    {{- include "hitherto.labels" . | nindent 4 }}
spec:
  schedule: {{ quote $sync.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      activeDeadlineSeconds: {{ int $sync.deadlineSeconds }}
      template:
        metadata:
          {{- include "hitherto.podMetadata" $pod | nindent 10 }}
        spec:
          {{- include "hitherto.pod" $pod | nindent 10 }}
          automountServiceAccountToken: false
          restartPolicy: Never
          containers:
            - name: sync
              {{- /* Kubernetes expands $(NAME) in a command, and reads $$ as $. */}}
              command: {{ concat (list "hitherto" "sync" "/source" "--graph" (replace "$" "$$" $sync.graph) "--no-wait") $sync.extraArgs | toJson }}
              {{- include "hitherto.container" . | nindent 14 }}
                - {name: source, mountPath: /source, readOnly: true{{ with $sync.subPath }}, subPath: {{ quote . }}{{ end }}}
              resources:
                {{- toYaml $sync.resources | nindent 16 }}
              env:
                {{- include "hitherto.env" (dict "root" . "settings" $settings) | nindent 16 }}
                - {name: NVIDIA_VISIBLE_DEVICES, value: void}
                {{- /* Git refuses a repository that another user owns. */}}
                - {name: GIT_CONFIG_COUNT, value: "1"}
                - {name: GIT_CONFIG_KEY_0, value: safe.directory}
                - {name: GIT_CONFIG_VALUE_0, value: /source}
          volumes:
            {{- include "hitherto.volumes" . | nindent 12 }}
            {{- list (merge (dict "name" "source") $sync.volume) | toYaml | nindent 12 }}
{{- end }}
