# Jobs, services and single pods share 24 servers, and best effort fills the gaps.
# No measurements are named, so performance is synthetic.
version: 1
kind: Cluster
duration: 2h
warmUp: 10m
phaseChanges: 0.2 # for each workload, an hour
stragglers: 1 # for each job, an hour
lend: false # whether idle cores go to work that would finish sooner
parameters: {heap: [2g, 4g]} # of the jobs' framework; the first is its default

servers:
  - {name: compute, count: 8, cores: 16, memoryGib: 32, price: 0.7}
  - {name: general, count: 8, cores: 16, memoryGib: 64, price: 0.8}
  - {name: memory, count: 8, cores: 16, memoryGib: 128, price: 1.0}

workloads:
  # A target is drawn between these shares of the best that the workload could do alone.
  - kind: service
    count: 6
    lasting: 2h
    ambition: [0.04, 0.12]
    priority: 1
    load: [{sine: {low: 1, high: 3, period: 1h}}]
  - {kind: job, count: 16, every: 6m, ambition: [0.15, 0.4]}
  - {kind: throughput, count: 80, every: 1m, lasting: 45m, ambition: [0.15, 0.4]}
  - kind: throughput
    count: 4
    every: 20m
    utility: [{share: 0.5, value: 1}, {share: 1, value: 1.2}] # an hour, beside the servers' prices
  - {kind: best-effort, count: 300, every: 20s, lasting: 20m}
