apiVersion: v1
kind: Service
metadata: {name: steady}
spec: {selector: {app: steady}, ports: [{port: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: steady}
spec:
  replicas: 0
  selector: {matchLabels: {app: steady}}
  template:
    metadata: {labels: {app: steady}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: lab.local/sample:profile
          args: [queue, "10", "50"]
          ports: [{containerPort: 8080}]
          resources: {limits: {cpu: 100m, memory: 128Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: quick}
spec: {selector: {app: quick}, ports: [{port: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: quick}
spec:
  replicas: 0
  selector: {matchLabels: {app: quick}}
  template:
    metadata: {labels: {app: quick}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: lab.local/sample:profile
          args: [queue, "4", "100"]
          ports: [{containerPort: 8080}]
          resources: {limits: {cpu: 150m, memory: 128Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: warming}
spec: {selector: {app: warming}, ports: [{port: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: warming}
spec:
  replicas: 0
  selector: {matchLabels: {app: warming}}
  template:
    metadata: {labels: {app: warming}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: lab.local/sample:profile
          args: [serve, "5", "45"]
          ports: [{containerPort: 8080}]
          resources: {limits: {cpu: 100m, memory: 128Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: nginx}
spec: {selector: {app: nginx}, ports: [{port: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: nginx}
spec:
  replicas: 0
  selector: {matchLabels: {app: nginx}}
  template:
    metadata: {labels: {app: nginx}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: lab.local/nginx:profile
          args: [-e, stderr, -c, /site/nginx.conf]
          ports: [{containerPort: 8080}]
          resources: {limits: {cpu: 50m, memory: 128Mi}}
          securityContext: {runAsUser: 65534}
          volumeMounts: [{name: site, mountPath: /site}, {name: tmp, mountPath: /tmp}]
      volumes: [{name: site, configMap: {name: nginx}}, {name: tmp, emptyDir: {}}]
