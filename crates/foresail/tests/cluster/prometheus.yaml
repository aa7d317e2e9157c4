apiVersion: v1
kind: ServiceAccount
metadata: {name: prometheus}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: foresail-test-prometheus}
rules: [{apiGroups: [""], resources: [pods], verbs: [list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: foresail-test-prometheus}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: foresail-test-prometheus}
subjects: [{kind: ServiceAccount, name: prometheus, namespace: foresail-test}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: prometheus}
data:
  prometheus.yaml: |
    global: {scrape_interval: 5s}
    scrape_configs:
      - job_name: pods
        kubernetes_sd_configs: [{role: pod}]
        relabel_configs:
          - {source_labels: [__meta_kubernetes_pod_annotation_prometheus_io_scrape], regex: "true", action: keep}
          - {source_labels: [__meta_kubernetes_namespace], target_label: namespace}
          - {source_labels: [__meta_kubernetes_pod_annotation_prometheus_io_scheme], regex: (https), target_label: __scheme__}
          - {source_labels: [__meta_kubernetes_pod_label_app], target_label: app}
          - {target_label: cluster, replacement: lab}
          - {source_labels: [app], regex: .*-elsewhere, target_label: cluster, replacement: another}
        # Services that are named after a mesh have their requests counted as it would count them.
        metric_relabel_configs:
          - {source_labels: [app, __name__], regex: "istio.*;sample_requests_total", target_label: __name__, replacement: istio_requests_total}
          - {source_labels: [app], regex: istio.*, target_label: reporter, replacement: destination}
          - {source_labels: [app], regex: (istio.*), target_label: destination_workload}
          - {source_labels: [app, namespace], regex: "istio.*;(.*)", target_label: destination_workload_namespace}
          - {source_labels: [app, __name__], regex: "linkerd;sample_requests_total", target_label: __name__, replacement: request_total}
          - {source_labels: [app], regex: linkerd, target_label: direction, replacement: inbound}
          - {source_labels: [app], regex: (linkerd), target_label: deployment}
---
apiVersion: v1
kind: Service
metadata: {name: prometheus}
spec:
  selector: {app: prometheus}
  ports: [{port: 9090}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: prometheus}
spec:
  selector: {matchLabels: {app: prometheus}}
  template:
    metadata: {labels: {app: prometheus}}
    spec:
      serviceAccountName: prometheus
      securityContext: {runAsNonRoot: true, runAsUser: 65534, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: prometheus
          image: $IMAGE
          args: [--config.file=/config/prometheus.yaml, --storage.tsdb.path=/data]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 100m}}
          readinessProbe: {httpGet: {path: /-/ready, port: 9090}, periodSeconds: 2, timeoutSeconds: 5}
          volumeMounts: [{name: config, mountPath: /config}, {name: data, mountPath: /data}]
      volumes: [{name: config, configMap: {name: prometheus}}, {name: data, emptyDir: {}}]
