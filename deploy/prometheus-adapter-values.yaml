# Values for the prometheus-adapter chart. prometheus-adapter.yaml has the HPA that reads the metric.
rules:
  external:
    - seriesQuery: foresail_metric_replicas
      resources:
        overrides:
          scaler_namespace: {resource: namespace}
      # An HPA with a failing metric never scales down, so a missing value becomes 0.
      metricsQuery: >-
        max(<<.Series>>{<<.LabelMatchers>>})
        or max(last_over_time(<<.Series>>{<<.LabelMatchers>>}[15m]))
        or vector(0)
