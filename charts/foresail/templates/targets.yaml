{{- define "foresail.targetRules" -}}
- apiGroups: [foresail.dev]
  resources: [performancetargets]
  verbs: [list, watch]
- apiGroups: [foresail.dev]
  resources: [performancetargets/status]
  verbs: [patch]
- apiGroups: [foresail.dev]
  resources: [workloadprofiles]
  verbs: [get, list, create, patch]
- apiGroups: [apps]
  resources: [deployments, statefulsets]
  verbs: [get]
- apiGroups: [apps]
  resources: [deployments/scale, statefulsets/scale]
  verbs: [patch]
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [get]
# To suspend them.
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list, patch]
- apiGroups: [""]
  resources: [pods/resize]
  verbs: [patch]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
- apiGroups: [""]
  resources: [limitranges]
  verbs: [list]
{{- if .Values.targets.copies }}
- apiGroups: [batch]
  resources: [jobs]
  verbs: [create, delete]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [create, patch]
- apiGroups: [""]
  resources: [pods, pods/log, serviceaccounts]
  verbs: [get]
- apiGroups: ["", policy]
  resources: [services, poddisruptionbudgets]
  verbs: [list]
{{- end }}
{{- end }}

{{- define "foresail.nodeRules" -}}
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch, patch]
# To add up what each node's pods request.
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
{{- end }}

{{- if .Values.targets.enabled }}
{{- $name := .Release.Name }}
{{- include "foresail.grant" (dict "root" . "name" (printf "%s-targets" $name) "account" $name "namespaced" .Values.namespaced "rules" (include "foresail.targetRules" .)) }}
{{- if .Values.targets.nodes }}
{{- include "foresail.grant" (dict "root" . "name" (printf "%s-nodes" $name) "account" $name "namespaced" false "rules" (include "foresail.nodeRules" .)) }}
{{- end }}
{{- if .Values.targets.webhook }}
{{- /* The certificate is its own authority, and is kept across upgrades. */}}
{{- $host := printf "%s.%s.svc" $name .Release.Namespace }}
{{- $tls := (lookup "v1" "Secret" .Release.Namespace $name).data }}
{{- if not $tls }}
{{- $made := genSelfSignedCert $host nil (list $host) 3650 }}
{{- $tls = dict "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) }}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "foresail.metadata" . | nindent 2 }}
type: kubernetes.io/tls
data: {{ toJson $tls }}
---
apiVersion: v1
kind: Service
metadata: {{- include "foresail.metadata" . | nindent 2 }}
spec:
  selector: {{- include "foresail.operatorLabels" . | nindent 4 }}
  ports: [{name: webhook, port: 443, targetPort: 8443}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ $name }}.{{ .Release.Namespace }}
  labels: {{- include "foresail.labels" . | nindent 4 }}
webhooks:
  - name: pods.foresail.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 2
    clientConfig:
      service: {namespace: {{ .Release.Namespace }}, name: {{ $name }}}
      caBundle: {{ index $tls "tls.crt" }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: {{ ternary "In" "NotIn" .Values.namespaced }}
          values: [{{ ternary .Release.Namespace "kube-system" .Values.namespaced }}]
    objectSelector:
      matchExpressions:
        - {key: app.kubernetes.io/name, operator: NotIn, values: [foresail]}
{{- end }}
{{- end }}
