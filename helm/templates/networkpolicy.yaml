{{- /* Takes peers and ports. A rule with no peers would let everyone in, so there is then no rule. */ -}}
{{- define "hitherto.allow" -}}
{{- if .peers }}
    - from:
        {{- toYaml .peers | nindent 8 }}
      ports:
        {{- range .ports }}
        - port: {{ . }}
        {{- end }}
{{- end }}
{{- end }}

{{- $policy := .Values.networkPolicy }}
{{- $wanted := dict "ray" true "reembed" .Values.reembed.enabled "sync" .Values.sync.enabled "memgraph" (include "hitherto.ownStore" .) }}
{{- range $component, $exists := $wanted }}
{{- if and $policy.enabled $exists }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "hitherto.name" $ }}-{{ $component }}
  labels:
    {{- include "hitherto.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "hitherto.componentLabels" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- if eq $component "memgraph" }}
  ingress:
    {{- $ours := dict "podSelector" (dict "matchLabels" (include "hitherto.labels" $ | fromYaml)) }}
    {{- include "hitherto.allow" (dict "peers" (prepend $policy.storeClients $ours) "ports" (list 7687)) }}
  {{- else }}
  {{- if ne $component "sync" }}
  ingress:
    {{- /* Ray's processes choose their ports. */}}
    - from:
        - podSelector:
            matchLabels:
              {{- include "hitherto.componentLabels" (list $ $component) | nindent 14 }}
    {{- include "hitherto.allow" (dict "peers" $policy.operator "ports" (list 8265 8000)) }}
    {{- include "hitherto.allow" (dict "peers" $policy.monitoring "ports" (list 8080)) }}
    {{- if eq $component "ray" }}
    {{- include "hitherto.allow" (dict "peers" $policy.clients "ports" (list 8000)) }}
    {{- end }}
  {{- end }}
  egress:
    {{- if $policy.blockMetadata }}
    - to:
        - namespaceSelector: {}
        - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}
        - ipBlock: {cidr: "::/0", except: ["fe80::/10", "fd00:ec2::/32", "fd20:ce::/32"]}
    {{- /* A node's DNS cache has a link-local address too. */}}
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
    {{- with $policy.extraEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
    {{- else }}
    - {}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
