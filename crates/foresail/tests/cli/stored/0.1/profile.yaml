apiVersion: foresail.dev/v1alpha1
kind: WorkloadProfile
metadata:
  name: service
spec:
  loadTests:
  - at: "2023-11-14T22:14:15Z"
    tool: Locust
    pod: {}
    bound:
      percentile: 99.0
      errors: 0.01
    sweeps:
    - pods: 1
      capacity: 19.8
      ending: HighestRate
      steps:
      - offered: 20.0
        answered: 20.0
        latencySeconds: 0.05
        errors: 0.01
        verdict: Within
      - offered: 20.0
        answered: 20.0
        latencySeconds: 0.05
        errors: 0.01
        verdict: Within
