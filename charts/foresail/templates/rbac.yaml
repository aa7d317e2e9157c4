{{- define "foresail.rules" -}}
# Scalers are created, changed and deleted only for HPAs that are enrolled by annotation.
- apiGroups: [foresail.dev]
  resources: [predictivescalers]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [foresail.dev]
  resources: [predictivescalers/status]
  verbs: [patch]
- apiGroups: [foresail.dev]
  resources: [scalerrecords]
  verbs: [get, create, patch]
- apiGroups: [foresail.dev]
  resources: [workloadprofiles]
  verbs: [list, watch, create, patch]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch, patch]
{{- range $group, $plurals := .Values.workloads }}
- apiGroups: [{{ quote $group }}]
  resources:
  {{- range $plurals }}
    - {{ . }}/scale
  {{- end }}
  verbs: [get, patch]
# To hear when a scale has changed.
- apiGroups: [{{ quote $group }}]
  resources: {{ toJson $plurals }}
  verbs: [list, watch]
{{- end }}
- apiGroups: ["", metrics.k8s.io]
  resources: [pods]
  verbs: [list]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [foresail-pause]
  verbs: [list, watch]
{{- if not .Values.namespaced }}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
{{- end }}
{{- end }}

{{- define "foresail.leaseRules" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ .Release.Name }}]
  verbs: [get, patch]
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata: {{- include "foresail.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccountAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- $name := .Release.Name }}
{{- include "foresail.grant" (dict "root" . "name" $name "account" $name "namespaced" .Values.namespaced "rules" (include "foresail.rules" .)) }}
{{- include "foresail.grant" (dict "root" . "name" (printf "%s-lease" $name) "account" $name "namespaced" true "rules" (include "foresail.leaseRules" .)) }}
