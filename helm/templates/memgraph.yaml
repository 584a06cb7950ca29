{{- if include "hitherto.ownStore" . }}
{{- $name := print (include "hitherto.name" .) "-memgraph" }}
{{- $memgraph := .Values.memgraph }}
{{- /* 101 and 103 are the user and group of Memgraph's image. */}}
{{- $pod := dict "root" . "component" "memgraph" "place" $memgraph "user" 101 "group" 103 }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels:
    {{- include "hitherto.labels" . | nindent 4 }}
spec:
  type: ClusterIP
  selector:
    {{- include "hitherto.componentLabels" (list . "memgraph") | nindent 4 }}
  ports:
    - {name: bolt, port: 7687, targetPort: bolt}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels:
    {{- include "hitherto.labels" . | nindent 4 }}
spec:
  {{- /* A second pod would be a second, separate database. */}}
  replicas: 1
  serviceName: {{ $name }}
  selector:
    matchLabels:
      {{- include "hitherto.componentLabels" (list . "memgraph") | nindent 6 }}
  template:
    metadata:
      {{- include "hitherto.podMetadata" $pod | nindent 6 }}
    spec:
      {{- include "hitherto.pod" $pod | nindent 6 }}
      automountServiceAccountToken: false
      {{- /* It writes a snapshot as it stops. */}}
      terminationGracePeriodSeconds: 900
      containers:
        - name: memgraph
          image: {{ quote $memgraph.image }}
          args:
            - --data-directory=/var/lib/memgraph/mg_data
            - --storage-wal-enabled=true
            - --storage-wal-file-flush-every-n-tx=1
            - --storage-snapshot-interval-sec=300
            - --data-recovery-on-startup=true
            - --storage-properties-on-edges=true
            - --query-execution-timeout-sec=86400
            - --telemetry-enabled=false
            - --also-log-to-stderr=true
            - --memory-limit={{ div (mul $memgraph.memoryGiB 1024 85) 100 }}
            {{- range $memgraph.extraFlags }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: MEMGRAPH_USER, value: {{ quote .Values.store.user }}}
            - name: MEMGRAPH_PASSWORD
              valueFrom: {secretKeyRef: {name: {{ include "hitherto.secretName" . }}, key: store-password}}
          ports:
            - {name: bolt, containerPort: 7687}
          resources:
            requests: {cpu: {{ $memgraph.cpu }}, memory: {{ $memgraph.memoryGiB }}Gi}
            limits: {memory: {{ $memgraph.memoryGiB }}Gi}
          securityContext:
            {{- include "hitherto.unprivileged" . | nindent 12 }}
            readOnlyRootFilesystem: true
          {{- /* It listens only once the whole store is back in memory: allow two hours. */}}
          startupProbe: {tcpSocket: {port: bolt}, periodSeconds: 5, failureThreshold: 1440}
          readinessProbe: {tcpSocket: {port: bolt}, periodSeconds: 5}
          livenessProbe: {tcpSocket: {port: bolt}, periodSeconds: 10, failureThreshold: 12}
          volumeMounts:
            - {name: data, mountPath: /var/lib/memgraph}
            - {name: logs, mountPath: /var/log/memgraph}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: logs, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $memgraph.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources: {requests: {storage: {{ $memgraph.storage }}}}
{{- end }}
