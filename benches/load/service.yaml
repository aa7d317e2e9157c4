apiVersion: v1
kind: Service
metadata: {name: $NAME}
spec:
  selector: {app: $NAME}
  ports: [{port: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: $NAME}
spec:
  replicas: $REPLICAS
  selector: {matchLabels: {app: $NAME}}
  template:
    metadata: {labels: {app: $NAME}}
    spec:
      # The sample ignores SIGTERM, so this is its time to empty its queue.
      terminationGracePeriodSeconds: 10
      automountServiceAccountToken: false
      containers:
        - name: app
          image: $IMAGE
          args: [queue, "1", "100"]
          resources: {limits: {cpu: 20m}}
          readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: $STARTUP, periodSeconds: 3, timeoutSeconds: 3}
