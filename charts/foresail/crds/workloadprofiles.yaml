apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloadprofiles.foresail.dev
spec:
  group: foresail.dev
  scope: Namespaced
  names: {kind: WorkloadProfile, plural: workloadprofiles, singular: workloadprofile}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Pod capacity, type: number, jsonPath: .status.podCapacity}
        - {name: Unit, type: string, jsonPath: .status.learned.usage.unit}
        - {name: Limited by, type: string, jsonPath: .status.limitedBy}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      # The status is no subresource, so that it can be exported from one cluster and applied in another.
      schema:
        openAPIV3Schema:
          type: object
          description: What has been measured of the Deployment of the same name. Another kind of workload's is named NAME-KIND, in lower case.
          properties:
            spec: &profile
              type: object
              description: Measurements. Those of the spec are from `foresail profile`, and those of the status are the operator's.
              properties:
                loadTests:
                  type: array
                  description: Plans use the newest that was made with pods of their size.
                  maxItems: 64
                  items:
                    type: object
                    required: [at, sweeps]
                    properties:
                      at: &time {type: string, format: date-time}
                      tool: {type: string, enum: [Foresail, Fortio, Locust]}
                      pod: &pod
                        type: object
                        description: What the measured container was given.
                        properties:
                          cpuCores: {type: number, minimum: 0, description: "What a full pod uses, which is its request."}
                          cpuLimitCores: &amount {type: number, minimum: 0}
                          memoryLimitBytes: *amount
                      bound:
                        type: object
                        properties:
                          latencySeconds: *amount
                          percentile: {type: number, minimum: 0, maximum: 100}
                          errors: &share {type: number, minimum: 0, maximum: 1}
                      sweeps:
                        type: array
                        maxItems: 64
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys: [pods]
                        items:
                          type: object
                          required: [pods, capacity]
                          properties:
                            pods: {type: integer, minimum: 1, maximum: 200000}
                            capacity: {type: number, minimum: 0, description: Requests a second that they served together within the bound.}
                            ending:
                              type: string
                              description: After any but Service, the capacity is only a lower bound.
                              enum: [Service, Generator, HighestRate, Time, Interrupted]
                            steps:
                              type: array
                              items:
                                type: object
                                required: [offered, answered, latencySeconds, errors, verdict]
                                properties:
                                  offered: *amount
                                  answered: *amount
                                  latencySeconds: *amount
                                  errors: *share
                                  verdict: {type: string, enum: [Within, Slow, Failing, Behind, Unsent]}
                usage:
                  type: object
                  description: One pod's CPU in cores, and memory in bytes, as lines in its load.
                  required: [cpu, highestLoad]
                  properties:
                    unit: {type: string, enum: [Requests, Cores]}
                    pod: *pod
                    cpu: &line
                      type: object
                      required: [idle, perLoad]
                      properties:
                        idle: {type: number}
                        perLoad: *amount
                        explained: {type: number, description: R². There is none where the samples could not show a slope.}
                    memory: *line
                    knee:
                      type: object
                      description: The load at which latency passes this many seconds for good.
                      required: [load, latencySeconds]
                      properties:
                        load: *amount
                        latencySeconds: *amount
                        isBound: {type: boolean, description: Plans stay below this load.}
                    highestLoad: {type: number, minimum: 0, description: "Of one pod. Above it, the lines are a guess."}
                    samples:
                      type: array
                      items:
                        type: object
                        required: [at, load, cpuCores]
                        properties:
                          at: *time
                          load: *amount
                          cpuCores: *amount
                          memoryBytes: *amount
                          latencySeconds: *amount
                release: {type: string, description: The pods' revision when the usage was last seen.}
                costChanges:
                  type: array
                  items:
                    type: object
                    required: [at, ratio]
                    properties:
                      at: *time
                      ratio: {type: number, minimum: 0, description: "The CPU that a load takes since, over what it took."}
                      release: {type: string, description: "The release that brought it, if one did."}
            findings:
              type: object
              description: What PerformanceTargets have measured, or what has been imported for them.
              properties:
                runs:
                  type: array
                  maxItems: 64
                  items:
                    type: object
                    required: [cpu, rate]
                    properties:
                      at: *time
                      cpu: {x-kubernetes-int-or-string: true, pattern: '^[0-9]{1,6}(\.[0-9]{1,3})?m?$'}
                      pods: {type: integer, minimum: 1, maximum: 500, default: 1}
                      nodeType: {type: string}
                      parameters: {type: object, additionalProperties: {type: string}}
                      rate: {type: number, minimum: 0, maximum: 1e12, description: "Requests a second within the bound, or whole jobs a second."}
                      bound: {type: string, description: "If given, a service's run holds only under this bound."}
                      image: {type: string, description: "If given, a service's run holds only for this image."}
                contention:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [resource]
                  items:
                    type: object
                    required: [resource]
                    properties:
                      resource: {type: string, enum: [cpu, cache, memory capacity, memory bandwidth, storage, network]}
                      sensitivity: {type: number, minimum: 0, maximum: 100, description: "The time that a microbenchmark adds to its work, as a share."}
                      pressure: {type: number, minimum: 0, maximum: 1, description: "The time that it would add to the microbenchmark's if it filled the node."}
            status:
              type: object
              properties:
                learned: *profile
                podCapacity: {type: number, description: "What plans allow one pod, from the spec and what was learned together."}
                limitedBy: {type: string, enum: [Cpu, Memory, Latency, LoadTest]}
