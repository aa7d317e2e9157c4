apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: performancetargets.foresail.dev
spec:
  group: foresail.dev
  scope: Namespaced
  names: {kind: PerformanceTarget, plural: performancetargets, singular: performancetarget, shortNames: [ptarget]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Mode, type: string, jsonPath: .spec.mode}
        - {name: Target, type: string, jsonPath: .status.target}
        - {name: Achieved, type: string, jsonPath: .status.achieved}
        - {name: Met, type: string, jsonPath: '.status.conditions[?(@.type=="TargetMet")].status'}
        - {name: CPU, type: string, jsonPath: .status.choice.cpu}
        - {name: Pods, type: integer, jsonPath: .status.choice.replicas}
        - {name: State, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Reason, type: string, jsonPath: .status.reason, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: What a workload must achieve. Foresail chooses its size, count and place.
          required: [spec]
          properties:
            spec:
              type: object
              required: [targetRef]
              x-kubernetes-validations:
                - rule: "[has(self.service), has(self.job), has(self.throughput), has(self.bestEffort)].filter(given, given).size() == 1"
                  message: give exactly one of service, job, throughput and bestEffort
                - rule: "!has(self.service) || self.targetRef.kind in ['Deployment', 'StatefulSet']"
                  message: a service is a Deployment or a StatefulSet
                - rule: "!has(self.job) || self.targetRef.kind in ['Job', 'CronJob']"
                  message: a job is a Job or a CronJob; set targetRef.kind
                - rule: "!has(self.parameters) || has(self.service) || (has(self.job) && self.targetRef.kind == 'CronJob')"
                  message: parameters are tuned for services and for CronJobs' jobs only
                - rule: "!has(self.profiling) || (has(self.service) && has(self.service.http))"
                  message: profiling needs service.http, a request that is safe to send
                - rule: "!has(self.priority) || self.targetRef.kind in ['Job', 'CronJob']"
                  message: priority orders the admission of Jobs; give other workloads a priorityClassName
                - rule: "!has(self.bestEffort) || !(has(self.limits) || has(self.settle) || has(self.fixedHeap))"
                  message: best effort is not sized, so it takes no limits, settle or fixedHeap
                - rule: "has(self.service) || !has(self.limits) || !(has(self.limits.minReplicas) || has(self.limits.maxReplicas))"
                  message: only a service's count is changed
              properties:
                targetRef:
                  type: object
                  description: A workload in this namespace.
                  required: [name]
                  properties:
                    apiVersion: {type: string, enum: [apps/v1, batch/v1]}
                    kind: {type: string, default: Deployment, enum: [Deployment, StatefulSet, Job, CronJob]}
                    name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'}
                mode:
                  type: string
                  description: Recommend writes a patch into the status, and Apply acts.
                  enum: [Recommend, Apply]
                  default: Recommend
                container:
                  type: string
                  description: The container to size. The default is the one that requests the most CPU.
                  maxLength: 63
                service:
                  type: object
                  required: [latency]
                  properties:
                    rps:
                      type: number
                      description: Requests a second to be ready for. The default is the recent peak, or a PredictiveScaler's forecast if that is higher.
                      minimum: 0
                      exclusiveMinimum: true
                      maximum: 100000000
                    latency:
                      type: string
                      description: The bound, such as 100ms or 1.5s.
                      pattern: '^[0-9]{1,6}(\.[0-9]{1,3})?(us|ms|s)$'
                      maxLength: 12
                      x-kubernetes-validations:
                        - {rule: duration(self) > duration('0s'), message: the bound must be above zero}
                    percentile: {type: number, minimum: 50, maximum: 99.99, default: 99}
                    latencyQuery: &query
                      type: string
                      description: PromQL for the live latency at that percentile, in seconds.
                      minLength: 1
                      maxLength: 2048
                    rateQuery:
                      <<: *query
                      description: PromQL for requests a second. The default counts the histogram in latencyQuery.
                    http:
                      type: object
                      description: A GET request that is safe to send. Giving one allows profiling copies.
                      required: [port]
                      properties:
                        port: {type: integer, minimum: 1, maximum: 65535}
                        path: {type: string, default: /, maxLength: 1024, pattern: '^/[!-~]*$'}
                job:
                  type: object
                  required: [deadline]
                  x-kubernetes-validations:
                    - {rule: "!self.restartStragglers || has(self.progressQuery)", message: stragglers are found by progressQuery}
                  properties:
                    deadline: &duration
                      type: string
                      description: From a Job's creation until it is complete, such as 20m.
                      maxLength: 16
                      pattern: '^([0-9]{1,4}h([0-9]{1,4}m)?([0-9]{1,6}s)?|[0-9]{1,4}m([0-9]{1,6}s)?|[0-9]{1,6}s)$'
                      x-kubernetes-validations:
                        - {rule: duration(self) >= duration('10s'), message: it must be at least 10s}
                    progressQuery:
                      <<: *query
                      description: PromQL for each pod's progress from 0 to 1, with the label pod.
                    restartStragglers:
                      type: boolean
                      description: Evict a slow task of an Indexed Job where starting again is quicker.
                      default: false
                throughput:
                  type: object
                  description: Of a single pod.
                  required: [rate]
                  properties:
                    rate: {type: number, minimum: 0, exclusiveMinimum: true, description: In the query's unit.}
                    query:
                      <<: *query
                      description: PromQL for the pod's progress a second. The default is instructions, as cAdvisor's perf events count them.
                bestEffort:
                  type: object
                  description: Written {}. Its pods yield to those of every other target.
                limits:
                  type: object
                  x-kubernetes-validations:
                    - rule: "!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas <= self.maxReplicas"
                      message: minReplicas may not be above maxReplicas
                  properties:
                    minCpu: &cpu
                      x-kubernetes-int-or-string: true
                      description: Of one pod's request.
                      pattern: '^[0-9]{1,6}(\.[0-9]{1,3})?m?$'
                    maxCpu: *cpu
                    maxMemory:
                      x-kubernetes-int-or-string: true
                      description: The default is a quarter above the manifest's limit.
                      pattern: '^[0-9]{1,12}(\.[0-9]{1,3})?([MGT]i?)$'
                    minReplicas: {type: integer, minimum: 1, maximum: 500, description: The default is the count that you last set.}
                    maxReplicas: {type: integer, minimum: 1, maximum: 500, description: "The default is that count, and for a Deployment at least 10."}
                    cost: {type: number, minimum: 0, exclusiveMinimum: true, description: "An hour, in the unit of the nodes' foresail.dev/price."}
                priority:
                  type: integer
                  description: Held Jobs are admitted from the highest down. The default is 0.
                  minimum: -1000000
                  maximum: 1000000
                parameters:
                  type: array
                  description: Environment variables to tune. They may have up to 8 combinations.
                  minItems: 1
                  maxItems: 3
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name, values]
                    properties:
                      name: {type: string, maxLength: 63, pattern: '^[A-Za-z_][A-Za-z0-9_]*$'}
                      values: {type: array, minItems: 2, maxItems: 8, items: {type: string, minLength: 1, maxLength: 256}}
                profiling:
                  type: object
                  properties:
                    runs: {type: integer, minimum: 0, maximum: 50, description: The most in a day. The default is 8.}
                    maxCpu:
                      <<: *cpu
                      description: Of one pod of a copy, and of a microbenchmark. The default is the manifest's request, and at least 1.
                    maxPods: {type: integer, minimum: 1, maximum: 4, description: The default is 2.}
                    contention: {type: boolean, description: Run microbenchmarks beside the copy. They also press on the node's other pods.}
                    egress:
                      type: array
                      description: NetworkPolicy egress rules for what a copy may reach. The default is nothing.
                      maxItems: 20
                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                settle:
                  <<: *duration
                  description: How long the queries take to show a change in full. The default is 90s.
                fixedHeap:
                  type: boolean
                  description: Whether the runtime's heap is set at its start. The default is guessed from its command and environment.
            status:
              type: object
              properties:
                observedGeneration: {type: integer}
                conditions:
                  type: array
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
                target: {type: string}
                achieved: {type: string}
                choice:
                  type: object
                  properties:
                    cpu: {type: string}
                    memory: {type: string}
                    replicas: {type: integer}
                    nodeType: {type: string}
                    parameters: {type: object, additionalProperties: {type: string}}
                reason: {type: string}
                patch: {type: string, description: "The choice as a strategic merge patch, if the manifest differs."}
                newPods: {type: object, description: What the webhook gives a new pod., x-kubernetes-preserve-unknown-fields: true}
                record: {type: object, description: What the operator needs after a restart., x-kubernetes-preserve-unknown-fields: true}
