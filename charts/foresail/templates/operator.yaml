# Made here and not by the operator, so that it goes with the release.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {{- include "foresail.metadata" . | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "foresail.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "foresail.operatorLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "foresail.operatorLabels" . | nindent 8 }}
      annotations: {{- merge (dict) .Values.podAnnotations (dict "prometheus.io/scrape" "true" "prometheus.io/port" "8080") | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      {{- include "foresail.pod" . | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "foresail.operatorLabels" . | nindent 14 }}
      containers:
        - name: operator
          {{- include "foresail.container" . | nindent 10 }}
          args:
            - operator
            - --listen=0.0.0.0:8080
            - --lease={{ .Release.Name }}
            - --full-leagues={{ int .Values.fullLeagues }}
            - --max-queries={{ int .Values.maxPerSecond.queries }}
            - --max-reads={{ int .Values.maxPerSecond.reads }}
            - --max-writes={{ int .Values.maxPerSecond.writes }}
            {{- if .Values.namespaced }}
            - --namespace={{ .Release.Namespace }}
            {{- end }}
            {{- with .Values.selector }}
            - {{ printf "--selector=%s" . | quote }}
            {{- end }}
            {{- if not (kindIs "invalid" .Values.maxAddedPods) }}
            - --max-added-pods={{ int .Values.maxAddedPods }}
            {{- end }}
            {{- range $label, $value := .Values.prometheus.labels }}
            - {{ printf "--label=%s=%v" $label $value | quote }}
            {{- end }}
            {{- if .Values.targets.enabled }}
            - --node-type-label={{ .Values.targets.nodeTypeLabel }}
            - --image={{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
            {{- else }}
            - --no-targets
            {{- end }}
            {{- $mounts := .Values.extraVolumeMounts }}
            {{- $volumes := .Values.extraVolumes }}
            {{- if and .Values.targets.enabled .Values.targets.webhook }}
            {{- $mounts = append $mounts (dict "name" "webhook" "mountPath" "/webhook" "readOnly" true) }}
            {{- $volumes = append $volumes (dict "name" "webhook" "secret" (dict "secretName" .Release.Name)) }}
            - --webhook=0.0.0.0:8443
            - --webhook-certificates=/webhook
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- $env := .Values.extraEnv }}
          {{- with .Values.prometheus.url }}
          {{- $env = prepend $env (dict "name" "FORESAIL_PROMETHEUS" "value" .) }}
          {{- end }}
          env: {{ toJson $env }}
          ports:
            - {name: metrics, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
          volumeMounts: {{ toJson $mounts }}
      volumes: {{ toJson $volumes }}
