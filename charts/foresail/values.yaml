image:
  # Build it from the Dockerfile, and push it to a registry of your own.
  repository: foresail
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One leads, and the others stand by.
replicas: 2

prometheus:
  # With none, demand is CPU from the resource metrics API.
  url: ""
  # Labels that generated queries must match, such as {cluster: prod}.
  labels: {}

# Work in the release's namespace alone, with no cluster-wide rights.
namespaced: false
# Take only the scalers with these labels, such as "tier=web".
selector: ""
# The most pods to add, over all scalers, to what their HPAs alone would run.
maxAddedPods: null
# How many scalers may have the costly models, at about 13 MiB each. The rest have light ones.
fullLeagues: 2
# Queries to Prometheus, and reads and writes of the API server. These are enough for 5,000 scalers.
maxPerSecond: {queries: 750, reads: 200, writes: 50}
# Give every HPA its own minimum and target back when the release is uninstalled.
restoreOnUninstall: true

# The workloads that the operator may watch and scale, by API group.
workloads:
  apps: [deployments, statefulsets, replicasets]
  argoproj.io: [rollouts]

targets:
  # Tend PerformanceTargets. This lets the operator resize and evict pods, and suspend Jobs.
  enabled: false
  # Size and place new pods at admission. If the webhook is down, they are admitted as they are.
  webhook: true
  # Run profiling copies, for which it may create Jobs and NetworkPolicies.
  copies: true
  # Read and label nodes, to place pods and hold Jobs. This right is cluster-wide even if `namespaced`.
  nodes: true
  nodeTypeLabel: node.kubernetes.io/instance-type

monitoring:
  # These two need the Prometheus operator's resources.
  podMonitor: false
  alerts: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  labels: {}

# A Job that scans the cluster, in shards: see docs/scan.md.
scan:
  enabled: false
  shards: 4
  # How many shards run at once.
  parallelism: 4
  # See `foresail scan --help`.
  args: []
  resources:
    requests: {cpu: "1", memory: 256Mi}

# For about 200 scalers: see docs/size.md. There is no limit, since memory grows with each one.
resources:
  requests: {cpu: 100m, memory: 128Mi}

# For Prometheus' credentials: see `foresail operator --help`.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

podAnnotations: {}
serviceAccountAnnotations: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
