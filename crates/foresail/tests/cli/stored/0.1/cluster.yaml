version: 1
kind: Cluster
duration: 20m
warmUp: 2m
phaseChanges: 0.2
stragglers: 1
lend: false
parameters: {heap: [2g, 4g]}
servers: [{name: general, count: 3, cores: 16, memoryGib: 64, price: 0.8}]
workloads:
  - {kind: service, lasting: 20m, ambition: [0.04, 0.12], priority: 1, load: [{sine: {low: 1, high: 3, period: 1h}}]}
  - {kind: job, count: 2, every: 2m, ambition: [0.15, 0.4]}
  - {kind: throughput, utility: [{share: 0.5, value: 1}, {share: 1, value: 1.2}]}
  - {kind: best-effort, count: 3, every: 20s, lasting: 5m}
