{{- define "foresail.labels" -}}
app.kubernetes.io/name: foresail
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "foresail.operatorLabels" -}}
{{ include "foresail.labels" . }}
app.kubernetes.io/component: operator
{{- end }}

{{/* The metadata of an object in the release's namespace. */}}
{{- define "foresail.metadata" -}}
name: {{ .Release.Name }}
namespace: {{ .Release.Namespace }}
labels: {{- include "foresail.labels" . | nindent 2 }}
{{- end }}

{{/* A role and its binding, for one namespace or all. Takes root, name, account, namespaced, rules and annotations. */}}
{{- define "foresail.grant" -}}
{{- $kind := ternary "Role" "ClusterRole" .namespaced }}
{{- $name := ternary .name (printf "%s:%s" .root.Release.Namespace .name) .namespaced }}
{{- $metadata := dict "name" $name "labels" (include "foresail.labels" .root | fromYaml) }}
{{- if .namespaced }}{{ $_ := set $metadata "namespace" .root.Release.Namespace }}{{ end }}
{{- with .annotations }}{{ $_ := set $metadata "annotations" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ .account }}, namespace: {{ .root.Release.Namespace }}}
{{- end }}

{{- define "foresail.pod" -}}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
{{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
{{- with index $.Values $field }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "foresail.container" -}}
image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
resources: {{ toJson .Values.resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
