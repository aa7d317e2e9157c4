# Metric mode through prometheus-adapter, for the Deployment web.
apiVersion: foresail.dev/v1alpha1
kind: PredictiveScaler
metadata: {name: web}
spec:
  targetRef: {name: web}
  mode: Metric
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 100
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
    - type: External
      external:
        metric:
          name: foresail_metric_replicas
          selector: {matchLabels: {scaler: web}}
        # With Value, the HPA would multiply the count by itself.
        target: {type: AverageValue, averageValue: "1"}
