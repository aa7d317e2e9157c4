{{- if .Values.restoreOnUninstall }}
{{- /* It runs when the operator and its rights are gone, so it has an account of its own. */}}
{{- $name := printf "%s-restore" .Release.Name }}
{{- $hook := dict "helm.sh/hook" "post-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $rules := "- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, patch]}" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  annotations: {{- toYaml $hook | nindent 4 }}
{{- include "foresail.grant" (dict "root" . "name" $name "account" $name "namespaced" .Values.namespaced "rules" $rules "annotations" $hook) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  annotations: {{- toYaml $hook | nindent 4 }}
    helm.sh/hook-weight: "1"
spec:
  backoffLimit: 3
  template:
    spec:
      serviceAccountName: {{ $name }}
      restartPolicy: OnFailure
      {{- include "foresail.pod" . | nindent 6 }}
      containers:
        - name: restore
          {{- include "foresail.container" . | nindent 10 }}
          args:
            - restore
            - --uninstalled={{ .Release.Namespace }}/{{ .Release.Name }}
            {{- if not .Values.namespaced }}
            - --all-namespaces
            {{- end }}
{{- end }}
