{{- with .Values.modelCache }}
{{- if and .shared (not .existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "hitherto.name" $ }}-models
  labels:
    {{- include "hitherto.labels" $ | nindent 4 }}
spec:
  accessModes: [ReadWriteMany]
  {{- with .storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources: {requests: {storage: {{ .size }}}}
{{- end }}
{{- end }}
