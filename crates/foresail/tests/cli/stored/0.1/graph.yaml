version: 1
kind: CallGraph
duration: 2h
warmUp: 1h

defaults:
  podCapacity: 100
  serviceTime: 10ms
  startup: 60s
  timeout: 5s

services:
  gateway:
    load:
      - exponential: {from: 300, to: 3000, after: 70m, over: 6m}
    calls: [{service: orders}]
  orders:
    calls: [{service: stock}]
  stock:
    startup: 120s
    calls: [{service: database}]
  database:
    podCapacity: 400
    serviceTime: 3ms
    startup: 180s
