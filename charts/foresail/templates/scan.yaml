{{- define "foresail.scanRules" -}}
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list]
- apiGroups: [foresail.dev]
  resources: [predictivescalers]
  verbs: [list]
{{- range $group, $plurals := .Values.workloads }}
- apiGroups: [{{ quote $group }}]
  resources:
  {{- range $plurals }}
    - {{ . }}
    - {{ . }}/scale
  {{- end }}
  verbs: [get]
{{- end }}
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
{{- if not .Values.prometheus.url }}
# To find Prometheus. This allows a GET of any Service, so prefer to give prometheus.url.
- apiGroups: [""]
  resources: [services]
  verbs: [list]
- apiGroups: [""]
  resources: [services/proxy]
  verbs: [get]
{{- end }}
{{- end }}

{{- if .Values.scan.enabled }}
{{- $name := printf "%s-scan" .Release.Name }}
{{- $labels := include "foresail.labels" . | fromYaml | merge (dict "app.kubernetes.io/component" "scan") }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
  annotations: {{ toJson .Values.serviceAccountAnnotations }}
{{- include "foresail.grant" (dict "root" . "name" $name "account" $name "namespaced" .Values.namespaced "rules" (include "foresail.scanRules" .)) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so each upgrade makes a new one.
  name: {{ $name }}-{{ .Release.Revision }}
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  completionMode: Indexed
  completions: {{ int .Values.scan.shards }}
  parallelism: {{ int .Values.scan.parallelism }}
  backoffLimitPerIndex: 2
  template:
    metadata:
      labels: {{ toJson $labels }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: {{ $name }}
      restartPolicy: Never
      {{- include "foresail.pod" . | nindent 6 }}
      containers:
        - name: scan
          {{- $sized := merge (dict "resources" .Values.scan.resources) (omit .Values "resources") }}
          {{- include "foresail.container" (dict "Values" $sized "Chart" .Chart) | nindent 10 }}
          args:
            - scan
            - --shard=$(SHARD)/{{ int .Values.scan.shards }}
            # The log is the result.
            - --json
            - --quiet
            {{- if .Values.namespaced }}
            - --namespace={{ .Release.Namespace }}
            {{- end }}
            {{- range $label, $value := .Values.prometheus.labels }}
            - {{ printf "--label=%s=%v" $label $value | quote }}
            {{- end }}
            {{- range .Values.scan.args }}
            - {{ quote . }}
            {{- end }}
          {{- $index := dict "fieldRef" (dict "fieldPath" "metadata.annotations['batch.kubernetes.io/job-completion-index']") }}
          {{- $env := prepend .Values.extraEnv (dict "name" "SHARD" "valueFrom" $index) }}
          {{- with .Values.prometheus.url }}
          {{- $env = prepend $env (dict "name" "FORESAIL_PROMETHEUS" "value" .) }}
          {{- end }}
          env: {{ toJson $env }}
          volumeMounts: {{ toJson .Values.extraVolumeMounts }}
      volumes: {{ toJson .Values.extraVolumes }}
{{- end }}
