apiVersion: v1
kind: Service
metadata: {name: prometheus-server}
spec:
  selector: {app: archive}
  ports: [{port: 80, targetPort: 9090}]
---
apiVersion: v1
kind: Pod
metadata: {name: archive, labels: {app: archive}}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: prometheus
      image: $IMAGE
      args: [--config.file=/dev/null, --storage.tsdb.path=/data]
      resources: {requests: {cpu: 50m}}
      readinessProbe: {httpGet: {path: /-/ready, port: 9090}, periodSeconds: 2, timeoutSeconds: 5}
      volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, hostPath: {path: $FOLDER}}]
