# Made from the chart by dev/manifests. Apply charts/foresail/crds first.
apiVersion: v1
kind: Namespace
metadata: {name: foresail}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: foresail
  namespace: foresail
  labels:
    app.kubernetes.io/name: foresail
    app.kubernetes.io/instance: foresail
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: foresail
    app.kubernetes.io/name: foresail
  name: foresail:foresail
rules:
  # Scalers are created, changed and deleted only for HPAs that are enrolled by annotation.
  - apiGroups: [foresail.dev]
    resources: [predictivescalers]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [foresail.dev]
    resources: [predictivescalers/status]
    verbs: [patch]
  - apiGroups: [foresail.dev]
    resources: [scalerrecords]
    verbs: [get, create, patch]
  - apiGroups: [foresail.dev]
    resources: [workloadprofiles]
    verbs: [list, watch, create, patch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch, patch]
  - apiGroups: ["apps"]
    resources:
      - deployments/scale
      - statefulsets/scale
      - replicasets/scale
    verbs: [get, patch]
  # To hear when a scale has changed.
  - apiGroups: ["apps"]
    resources: ["deployments","statefulsets","replicasets"]
    verbs: [list, watch]
  - apiGroups: ["argoproj.io"]
    resources:
      - rollouts/scale
    verbs: [get, patch]
  # To hear when a scale has changed.
  - apiGroups: ["argoproj.io"]
    resources: ["rollouts"]
    verbs: [list, watch]
  - apiGroups: ["", metrics.k8s.io]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [foresail-pause]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: foresail
    app.kubernetes.io/name: foresail
  name: foresail:foresail
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "foresail:foresail"}
subjects:
  - {kind: ServiceAccount, name: foresail, namespace: foresail}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: foresail
    app.kubernetes.io/name: foresail
  name: foresail-lease
  namespace: foresail
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [foresail]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: foresail
    app.kubernetes.io/name: foresail
  name: foresail-lease
  namespace: foresail
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "foresail-lease"}
subjects:
  - {kind: ServiceAccount, name: foresail, namespace: foresail}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: foresail
  namespace: foresail
  labels:
    app.kubernetes.io/name: foresail
    app.kubernetes.io/instance: foresail
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: foresail
      app.kubernetes.io/instance: foresail
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: foresail
        app.kubernetes.io/instance: foresail
        app.kubernetes.io/component: operator
      annotations:
        prometheus.io/port: "8080"
        prometheus.io/scrape: "true"
    spec:
      serviceAccountName: foresail
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: foresail
              app.kubernetes.io/instance: foresail
              app.kubernetes.io/component: operator
      containers:
        - name: operator
          image: foresail:0.1.0
          imagePullPolicy: IfNotPresent
          resources: {"requests":{"cpu":"100m","memory":"128Mi"}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          args:
            - operator
            - --listen=0.0.0.0:8080
            - --lease=foresail
            - --full-leagues=2
            - --max-queries=750
            - --max-reads=200
            - --max-writes=50
            - --no-targets
          env: []
          ports:
            - {name: metrics, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
          volumeMounts: []
      volumes: []
---
# Made here and not by the operator, so that it goes with the release.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: foresail
  namespace: foresail
  labels:
    app.kubernetes.io/name: foresail
    app.kubernetes.io/instance: foresail
