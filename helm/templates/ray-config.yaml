# Without this file in its home folder, a Ray head asks three clouds' metadata services where it is running,
# even with usage statistics off.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "hitherto.name" . }}-ray
  labels:
    {{- include "hitherto.labels" . | nindent 4 }}
data:
  ray_bootstrap_config.yaml: "{}"
