# Metric mode through KEDA, for the Deployment shop/web.
apiVersion: foresail.dev/v1alpha1
kind: PredictiveScaler
metadata: {name: web, namespace: shop}
spec:
  targetRef: {name: web}
  mode: Metric
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {name: web}
  # KEDA's default is 0, and a metric of 0 means only that Foresail has no opinion.
  minReplicaCount: 2
  maxReplicaCount: 100
  triggers:
    - type: cpu
      metricType: Utilization
      metadata: {value: "70"}
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        threshold: "1"
        # If every operator is gone, the last value lasts 15 minutes, and then there is no opinion.
        query: >-
          max(foresail_metric_replicas{scaler_namespace="shop",scaler="web"})
          or max(last_over_time(foresail_metric_replicas{scaler_namespace="shop",scaler="web"}[15m]))
          or vector(0)
