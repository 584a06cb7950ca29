{{/* At most 32 characters: KubeRay allows 47, and the RayJob's name adds 15. */}}
{{- define "hitherto.name" -}}
{{- $name := .Release.Name | replace "." "-" -}}
{{- if not (and (contains "hitherto" $name) (regexMatch "^[a-z]" $name)) }}{{ $name = print "hitherto-" $name }}{{ end -}}
{{- if gt (len $name) 32 }}{{ $name = printf "%s-%s" (trunc 25 $name | trimAll "-") (sha256sum $name | trunc 6) }}{{ end -}}
{{- $name -}}
{{- end }}

{{- define "hitherto.secretName" -}}
{{ .Values.existingSecret | default (include "hitherto.name" .) | quote }}
{{- end }}

{{- define "hitherto.image" -}}
{{- $tag := printf "%s-%s" .Chart.AppVersion (ternary "gpu" "cpu" (gt (int .Values.workers.gpu.maxReplicas) 0)) -}}
{{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default $tag) | quote }}
{{- end }}

{{/* Not app.kubernetes.io/name: KubeRay sets that on its pods, and selects by it. */}}
{{- define "hitherto.labels" -}}
app.kubernetes.io/part-of: hitherto
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root and a component. */}}
{{- define "hitherto.componentLabels" -}}
{{ include "hitherto.labels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Not empty if the chart runs Memgraph, which it does unless it is given another store. */}}
{{- define "hitherto.ownStore" -}}
{{ if not (or .Values.store.url .Values.store.urlSecret.name) }}true{{ end }}
{{- end }}
