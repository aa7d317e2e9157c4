# A shop with two ways in, shared services, and paths that differ from request to request.
#   foresail simulate examples/shop.yaml
version: 1
kind: CallGraph
duration: 3d
warmUp: 2d
seed: 1

defaults:
  podCapacity: 100
  serviceTime: 8ms
  startup: 120s
  timeout: 2s
  hpa: {target: 70, minReplicas: 2}

services:
  web:
    load:
      - sine: {low: 200, high: 1500, period: 24h}
      - sine: {low: 0, high: 600, period: 30m}
    parallel: true
    calls:
      - {service: catalogue}
      - {service: search, probability: 0.3}
      - {service: cart, probability: 0.2}
  partner-api:
    load:
      - mmpp: {file: bursts.json, volume: 2}
    calls:
      - {service: catalogue, times: 2}
      - {service: checkout, probability: 0.05}
  search:
    podCapacity: 40
    serviceTime: 25ms
    calls: [{service: catalogue, probability: 0.5, times: 3}]
  cart:
    calls:
      - {service: database}
      - {service: checkout, probability: 0.25}
  checkout:
    podCapacity: 20
    serviceTime: 40ms
    shortfallCost: 1000
    calls: [{service: database, times: 3}]
  catalogue:
    podCapacity: 250
    serviceTime: 4ms
    calls: [{service: database, probability: 0.1}]   # the rest is cached
  database:
    podCapacity: 500
    serviceTime: 2ms
    policy: hpa
    hpa: {minReplicas: 4, maxReplicas: 4}
