apiVersion: v1
kind: Pod
metadata: {name: $NAME-load}
spec:
  terminationGracePeriodSeconds: 0
  automountServiceAccountToken: false
  containers:
    - name: load
      image: $IMAGE
      args: [load, "$ADDRESS:8080", "10"]
      resources: {requests: {cpu: 5m}}
