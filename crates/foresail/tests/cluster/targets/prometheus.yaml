apiVersion: v1
kind: ServiceAccount
metadata: {name: prometheus}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: prometheus}
rules: [{apiGroups: [""], resources: [pods], verbs: [list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: prometheus}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: prometheus}
subjects: [{kind: ServiceAccount, name: prometheus}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: prometheus}
data:
  prometheus.yaml: |
    global: {scrape_interval: 2500ms}
    scrape_configs:
      - job_name: pods
        kubernetes_sd_configs: [{role: pod, namespaces: {own_namespace: true}}]
        relabel_configs:
          - {source_labels: [__meta_kubernetes_pod_label_measures], regex: .+, action: keep}
          - {source_labels: [__meta_kubernetes_pod_label_measures], target_label: app}
          - {source_labels: [__meta_kubernetes_pod_name], target_label: pod}
---
apiVersion: v1
kind: Service
metadata: {name: prometheus}
spec:
  selector: {app: prometheus}
  ports: [{port: 9090}]
---
apiVersion: v1
kind: Pod
metadata: {name: prometheus, labels: {app: prometheus}}
spec:
  serviceAccountName: prometheus
  terminationGracePeriodSeconds: 0
  containers:
    - name: prometheus
      image: $IMAGE
      args: [--config.file=/config/prometheus.yaml, --storage.tsdb.path=/data]
      resources: {requests: {cpu: 20m}}
      volumeMounts: [{name: config, mountPath: /config}, {name: data, mountPath: /data}]
  volumes: [{name: config, configMap: {name: prometheus}}, {name: data, emptyDir: {}}]
