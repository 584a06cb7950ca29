{{- if .Values.reembed.enabled }}
{{- $gpu := gt (int .Values.workers.gpu.maxReplicas) 0 }}
{{- $workers := int .Values.reembed.workers }}
{{- $pod := dict "root" . "component" "reembed" "place" .Values.head }}
apiVersion: ray.io/v1
kind: RayJob
metadata:
  {{- /* A RayJob runs once, so another embedder gets another name. */}}
  name: {{ include "hitherto.name" . }}-reembed-{{ include "hitherto.embedder" . | sha256sum | trunc 6 }}
  labels:
    {{- include "hitherto.labels" . | nindent 4 }}
spec:
  entrypoint: python -m hitherto.serve.ray.reembed --profile {{ .Values.profile }} --actors {{ $workers }} --gpus {{ ternary 1 0 $gpu }}
  backoffLimit: 2
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 300
  submitterPodTemplate:
    metadata:
      {{- include "hitherto.podMetadata" $pod | nindent 6 }}
    spec:
      {{- include "hitherto.pod" $pod | nindent 6 }}
      automountServiceAccountToken: false
      restartPolicy: Never
      containers:
        - name: submitter
          {{- include "hitherto.container" . | nindent 10 }}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          env:
            {{- include "hitherto.quietEnv" . | nindent 12 }}
            - {name: NVIDIA_VISIBLE_DEVICES, value: void}
      volumes:
        {{- include "hitherto.volumes" . | nindent 8 }}
  rayClusterSpec:
    {{- include "hitherto.rayHead" $pod | nindent 4 }}
    workerGroupSpecs:
      {{- include "hitherto.rayWorkers" (dict "root" . "component" "reembed" "group" (ternary "gpu" "cpu" $gpu) "min" $workers "max" $workers) | nindent 6 }}
{{- end }}
