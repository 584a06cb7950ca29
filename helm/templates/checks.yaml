{{- /* Mistakes that span several values. The API server would accept them, and the cluster never come up. */ -}}
{{- $pools := include "hitherto.pools" . | fromJson -}}
{{- $known := (.Files.Get "builder.json" | fromJson).settings -}}

{{- range $name, $_ := .Values.settings -}}
  {{- if not (has $name $known) -}}
    {{- fail (printf "settings.%s is not a setting, or is secret and belongs in the Secret. There are: %s" $name (join ", " $known)) -}}
  {{- end -}}
{{- end -}}

{{- range $name, $group := pick .Values.workers "cpu" "gpu" -}}
  {{- if gt (int $group.minReplicas) (int $group.maxReplicas) -}}
    {{- fail (printf "workers.%s.minReplicas is above maxReplicas" $name) -}}
  {{- end -}}
{{- end -}}

{{- $wanted := 0.0 -}}
{{- range $name, $pool := $pools -}}
  {{- $least := $pool.min_replicas | default 1 -}}
  {{- if gt (int $least) (int ($pool.max_replicas | default $least)) -}}
    {{- fail (printf "serve.%s.min_replicas is above max_replicas" $name) -}}
  {{- end -}}
  {{- $wanted = addf $wanted (mulf $least ($pool.gpus | default (eq $name "llm" | ternary 1 0))) -}}
{{- end -}}
{{- $gpus := mul .Values.workers.gpu.maxReplicas (index .Values.workers.gpu.resources.limits "nvidia.com/gpu") -}}
{{- if gt (float64 $wanted) (float64 $gpus) -}}
  {{- fail (printf "the models need %v GPU but workers.gpu allows %d: raise its maxReplicas, or use the profile's file in helm/profiles" $wanted $gpus) -}}
{{- end -}}

{{- if hasKey $pools "llm" -}}
  {{- if not $pools.llm.model }}{{ fail "serve.llm needs a model" }}{{ end -}}
  {{- if or .Values.settings.llm_url .Values.settings.llm_model -}}
    {{- fail "to use a language model elsewhere, set serve.llm to null" -}}
  {{- end -}}
{{- else if ne (empty .Values.settings.llm_url) (empty .Values.settings.llm_model) -}}
  {{- fail "settings.llm_url and settings.llm_model go together" -}}
{{- end -}}

{{- if and .Values.store.url .Values.store.user (not .Values.existingSecret) -}}
  {{- fail "store.url needs an existingSecret that holds its store-password" -}}
{{- end -}}
{{- if not (or .Values.store.url .Values.store.user) -}}
  {{- fail "store.user is needed: without a user, Memgraph lets anyone in" -}}
{{- end -}}

{{- if and .Values.sync.enabled (not (and .Values.sync.graph .Values.sync.volume)) -}}
  {{- fail "sync needs sync.graph and sync.volume" -}}
{{- end -}}
