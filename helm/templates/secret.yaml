{{- if not .Values.existingSecret }}
{{- $name := include "hitherto.name" . }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels:
    {{- include "hitherto.labels" . | nindent 4 }}
  annotations:
    {{- /* Memgraph's volume outlives the release, and keeps its first password. */}}
    helm.sh/resource-policy: keep
data:
  {{- range list "admin-key" "auth_token" "store-password" }}
  {{ . }}: {{ get $data . | default (randAlphaNum 40 | b64enc) | quote }}
  {{- end }}
{{- end }}
