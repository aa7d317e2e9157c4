groups:
  - name: foresail
    rules:
      - alert: ForesailHasNoLeader
        expr: max by (lease) (foresail_leader) == 0 or absent(foresail_leader)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Foresail operator is leading.
          description: Floors and counts stay where they were. Workloads in Direct mode are not being scaled at all.
      - alert: ForesailScalerNotReady
        expr: foresail_ready{reason!~"Paused|PausedAtZero"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.scaler_namespace }}/{{ $labels.scaler }} is not acting: {{ $labels.reason }}."
          description: Run foresail status for the cause.
      - alert: ForesailHasNoData
        expr: foresail_data_available == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.scaler_namespace }}/{{ $labels.scaler }} has no reliable data."
          description: After 15 minutes a floor is handed back to the HPA in steps.
      - alert: ForesailScalerStalled
        expr: time() - foresail_last_tick_timestamp_seconds > 120
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.scaler_namespace }}/{{ $labels.scaler }} is not being decided."
          description: The operator may be short of CPU, or the API server slow.
      - alert: ForesailFallsBehind
        expr: rate(foresail_missed_ticks_total[5m]) > 0 or rate(foresail_deferred_writes_total[5m]) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "The operator {{ $labels.lease }} misses ticks, or writes floors and counts late."
          description: Give it more CPU, raise maxPerSecond, or divide its scalers among several operators.
      - alert: ForesailCapReached
        expr: foresail_ready{reason="Capped"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.scaler_namespace }}/{{ $labels.scaler }} is held back by the cap on added pods."
          description: Raise maxAddedPods, or look for a forecast that is too high.
      - alert: ForesailPodsPending
        expr: foresail_pending_replicas > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Pods of {{ $labels.scaler_namespace }}/{{ $labels.scaler }} are waiting for a node."
          description: Asking for pods early does not help while there is nowhere to run them.
      - alert: ForesailLeftPaused
        expr: foresail_ready{reason="Paused"}
        for: 6h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.scaler_namespace }}/{{ $labels.scaler }} has been paused for six hours."
          description: Run foresail resume, or foresail restore.
