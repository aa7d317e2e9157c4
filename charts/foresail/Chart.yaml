apiVersion: v2
name: foresail
description: A predictive autoscaler that runs beside the HPA
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
