global: {scrape_interval: 10s}
scrape_configs:
  - job_name: cadvisor
    scheme: https
    metrics_path: /api/v1/nodes/lab/proxy/metrics/cadvisor
    tls_config: {ca_file: $STATE/pki/ca.crt, cert_file: $STATE/pki/admin.pem, key_file: $STATE/pki/admin.pem}
    static_configs: [{targets: ["10.244.0.1:6443"]}]
    metric_relabel_configs: [{source_labels: [namespace], regex: profile-bench, action: keep}]
  - job_name: pods
    kubernetes_sd_configs:
      - {role: pod, kubeconfig_file: $STATE/admin.conf, namespaces: {names: [profile-bench]}}
    relabel_configs: [{source_labels: [__meta_kubernetes_pod_label_app], target_label: app}]
