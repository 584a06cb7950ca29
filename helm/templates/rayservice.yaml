apiVersion: ray.io/v1
kind: RayService
metadata:
  name: {{ include "hitherto.name" . }}
  labels:
    {{- include "hitherto.labels" . | nindent 4 }}
spec:
  excludeHeadPodFromServeSvc: true
  serveService:
    metadata:
      name: {{ include "hitherto.name" . }}-serve-svc
      {{- with .Values.service.annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      type: ClusterIP
      ports:
        - {name: serve, port: 8000}
  serveConfigV2: |
    {{- include "hitherto.serveConfig" . | nindent 4 }}
  rayClusterConfig:
    enableInTreeAutoscaling: true
    autoscalerOptions:
      version: v2
      idleTimeoutSeconds: {{ int .Values.workers.idleSeconds }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      securityContext:
        {{- include "hitherto.unprivileged" . | nindent 8 }}
      env:
        {{- include "hitherto.quietEnv" . | nindent 8 }}
        - {name: NVIDIA_VISIBLE_DEVICES, value: void}
    {{- include "hitherto.rayHead" (dict "root" . "component" "ray") | nindent 4 }}
    workerGroupSpecs:
      {{- range $name, $group := pick .Values.workers "cpu" "gpu" }}
      {{- if $group.maxReplicas }}
      {{- include "hitherto.rayWorkers" (dict "root" $ "component" "ray" "group" $name "min" $group.minReplicas "max" $group.maxReplicas) | nindent 6 }}
      {{- end }}
      {{- end }}
