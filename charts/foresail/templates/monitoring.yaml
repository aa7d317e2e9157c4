{{- define "foresail.monitoringMetadata" -}}
{{ include "foresail.metadata" . }}
{{- with .Values.monitoring.labels }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}

{{- if .Values.monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- include "foresail.monitoringMetadata" . | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "foresail.operatorLabels" . | nindent 6 }}
  podMetricsEndpoints:
    - {port: metrics, interval: 15s}
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "foresail.monitoringMetadata" . | nindent 2 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "foresail.monitoringMetadata" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  foresail.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
