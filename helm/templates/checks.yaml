{{- /* Mistakes that span several values. The API server would accept them, and the cluster never come up. */ -}}
{{- $pools := include "hitherto.pools" . | fromJson -}}

{{- range $name, $group := pick .Values.workers "cpu" "gpu" -}}
  {{- if gt (int $group.minReplicas) (int $group.maxReplicas) -}}
    {{- fail (printf "workers.%s.minReplicas is above maxReplicas" $name) -}}
  {{- end -}}
{{- end -}}

{{- range list "query" "ingest" -}}
  {{- if not (hasKey $pools .) }}{{ fail (printf "serve.%s cannot be null" .) }}{{ end -}}
{{- end -}}

{{- $perPod := int (index .Values.workers.gpu.resources.limits "nvidia.com/gpu") -}}
{{- $wanted := 0.0 -}}
{{- range $name, $pool := $pools -}}
  {{- $least := $pool.min_replicas | default 1 -}}
  {{- if gt (int $least) (int ($pool.max_replicas | default $least)) -}}
    {{- fail (printf "serve.%s.min_replicas is above max_replicas" $name) -}}
  {{- end -}}
  {{- $share := $pool.gpus | default (eq $name "llm" | ternary 1 0) | float64 -}}
  {{- if gt $share (float64 $perPod) -}}
    {{- fail (printf "serve.%s.gpus must fit in one pod: raise nvidia.com/gpu in workers.gpu.resources.limits" $name) -}}
  {{- end -}}
  {{- $wanted = addf $wanted (mulf $least $share) -}}
  {{- $group := gt $share 0.0 | ternary "gpu" "cpu" -}}
  {{- $resources := (get $.Values.workers $group).resources -}}
  {{- $cpus := coalesce $resources.limits.cpu $resources.requests.cpu 0 | toString -}}
  {{- /* KubeRay rounds a pod's CPUs up. */ -}}
  {{- $cpus = divf (trimSuffix "m" $cpus) (hasSuffix "m" $cpus | ternary 1000 1) | ceil -}}
  {{- if gt (float64 ($pool.cpus | default 0)) $cpus -}}
    {{- fail (printf "a replica of serve.%s reserves more CPUs than a pod of workers.%s has" $name $group) -}}
  {{- end -}}
{{- end -}}
{{- $gpus := mul .Values.workers.gpu.maxReplicas $perPod -}}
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

{{- if and .Values.store.url .Values.store.urlSecret.name -}}
  {{- fail "set store.url or store.urlSecret, not both" -}}
{{- end -}}
{{- if and .Values.store.url .Values.store.user (not .Values.existingSecret) -}}
  {{- fail "store.url needs an existingSecret that holds its store-password" -}}
{{- end -}}
{{- if and (include "hitherto.ownStore" .) (not .Values.store.user) -}}
  {{- fail "store.user is needed: without a user, Memgraph lets anyone in" -}}
{{- end -}}

{{- if and .Values.sync.enabled (not (and .Values.sync.graph .Values.sync.volume)) -}}
  {{- fail "sync needs sync.graph and sync.volume" -}}
{{- end -}}
