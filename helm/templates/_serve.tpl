{{/* The builder's arguments, as JSON. */}}
{{- define "hitherto.arguments" -}}
{{- $arguments := dict "profile" .Values.profile -}}
{{- range $name := list "query" "ingest" "embedder" "bulk_embedder" "reranker" "llm" -}}
  {{- $given := index $.Values.serve $name -}}
  {{- /* Helm drops a key that is set to null, and values.yaml has them all: so one that is missing was null. */ -}}
  {{- if kindIs "invalid" $given -}}
    {{- $_ := set $arguments $name nil -}}
  {{- else if has $name (list "query" "ingest") -}}
    {{- /* Off the GPU nodes, whose CPUs the models need. */ -}}
    {{- $_ := set $arguments $name (merge (deepCopy $given) (dict "resources" (dict "cpu_node" 1))) -}}
  {{- else if $given -}}
    {{- $_ := set $arguments $name $given -}}
  {{- end -}}
{{- end -}}
{{ toJson $arguments }}
{{- end }}

{{/* Each pool that exists once the arguments are laid over the profile, as JSON. */}}
{{- define "hitherto.pools" -}}
{{- $builder := .Files.Get "builder.json" | fromJson -}}
{{- $pools := deepCopy (index $builder.profiles .Values.profile).pools -}}
{{- range $name, $given := omit (include "hitherto.arguments" . | fromJson) "profile" -}}
  {{- if kindIs "invalid" $given -}}
    {{- $_ := unset $pools $name -}}
  {{- else -}}
    {{- $pool := get $pools $name | default dict -}}
    {{- /* The profile's engine arguments suit its own model only. */ -}}
    {{- $engine := hasKey $given "model" | ternary dict ($pool.engine | default dict) -}}
    {{- range $key, $value := $given.engine }}{{ $_ := set $engine $key $value }}{{ end -}}
    {{- range $key, $value := $given }}{{ $_ := set $pool $key $value }}{{ end -}}
    {{- $_ := set $pool "engine" $engine -}}
    {{- $_ := set $pools $name $pool -}}
  {{- end -}}
{{- end -}}
{{ toJson $pools }}
{{- end }}

{{/* What hitherto.serve.ray.config.serve_config returns for these arguments. A test holds the two together. */}}
{{- define "hitherto.serveConfig" -}}
proxy_location: EveryNode
http_options: {host: 0.0.0.0, port: 8000}
logging_config: {enable_access_log: false}
applications:
  - name: hitherto
    route_prefix: /
    import_path: hitherto.serve.ray.app:build
    args:
      {{- include "hitherto.arguments" . | fromJson | toYaml | nindent 6 }}
  {{- with (include "hitherto.pools" . | fromJson).llm }}
  {{- $gpus := .gpus | default 1 }}
  {{- $least := .min_replicas | default 1 }}
  {{- $engine := dict "max_model_len" (.context_window | default 16384) "gpu_memory_utilization" (minf $gpus 0.92) "tensor_parallel_size" (max 1 (int $gpus)) }}
  {{- range $key, $value := .engine }}
  {{- if kindIs "invalid" $value }}{{ $_ := unset $engine $key }}{{ else }}{{ $_ := set $engine $key $value }}{{ end }}
  {{- end }}
  - name: llm
    route_prefix: /llm
    import_path: ray.serve.llm:build_openai_app
    args:
      ingress_cls_config: {ingress_cls: "hitherto.serve.ray.llm:GatedIngress"}
      llm_configs:
        - model_loading_config: {model_id: {{ quote .model }}, model_source: {{ quote .model }}}
          engine_kwargs:
            {{- toYaml $engine | nindent 12 }}
          placement_group_config: {bundle_per_worker: {GPU: {{ minf $gpus 1 }}}}
          deployment_config:
            autoscaling_config: {min_replicas: {{ $least }}, max_replicas: {{ .max_replicas | default $least }}}
          runtime_env: {env_vars: {VLLM_NO_USAGE_STATS: "1"}}
  {{- end }}
{{- end }}
