apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: predictivescalers.foresail.dev
spec:
  group: foresail.dev
  scope: Namespaced
  names: {kind: PredictiveScaler, plural: predictivescalers, singular: predictivescaler, shortNames: [pscaler]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Mode, type: string, jsonPath: .spec.mode}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Leader, type: string, jsonPath: .status.leader}
        - {name: Forecast, type: number, jsonPath: .status.forecast}
        - {name: Floor, type: integer, jsonPath: .status.desired}
        - {name: Pods, type: integer, jsonPath: .status.replicas}
        - {name: Reason, type: string, jsonPath: .status.reason}
        - {name: Models, type: string, jsonPath: .status.models, priority: 1}
        - {name: Source, type: string, jsonPath: .status.source, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: Has a workload's pods ready before its traffic arrives.
          required: [spec]
          properties:
            spec:
              type: object
              required: [targetRef]
              x-kubernetes-validations:
                - rule: self.mode != 'Direct' || (has(self.minReplicas) && has(self.maxReplicas))
                  message: Direct mode needs minReplicas and maxReplicas
                - rule: "!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas <= self.maxReplicas"
                  message: minReplicas may not be above maxReplicas
              properties:
                targetRef:
                  type: object
                  description: A workload in this namespace that has a scale subresource.
                  required: [name]
                  properties:
                    apiVersion: {type: string, default: apps/v1, maxLength: 317, pattern: '^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$'}
                    kind: {type: string, default: Deployment, maxLength: 63, pattern: '^[A-Z][A-Za-z0-9]*$'}
                    name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'}
                mode:
                  type: string
                  description: Observe writes only the status, Floor raises the HPA's minReplicas, Direct sets the count, and Metric exports it.
                  enum: [Observe, Floor, Direct, Metric]
                  default: Observe
                demand:
                  type: object
                  description: The default is the workload's requests in Istio or Linkerd, or else its CPU.
                  properties:
                    query:
                      type: string
                      description: PromQL for one series of requests a second, which goes to the operator's own Prometheus.
                      minLength: 1
                      maxLength: 2048
                    container:
                      type: string
                      description: The container whose CPU counts. With no query, it makes CPU the demand.
                      maxLength: 63
                      pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'
                    warmUp:
                      type: string
                      description: How long a ready pod still burns CPU on itself. The default is 2m.
                      maxLength: 16
                      pattern: '^([0-9]{1,4}h([0-9]{1,4}m)?([0-9]{1,6}s)?|[0-9]{1,4}m([0-9]{1,6}s)?|[0-9]{1,6}s)$'
                      x-kubernetes-validations:
                        - {rule: duration(self) <= duration('1h'), message: it may be at most 1h}
                podCapacity:
                  type: number
                  description: The requests a second that fill one pod. The default is as many as use its CPU request.
                  minimum: 0
                  exclusiveMinimum: true
                  maximum: 1000000000
                startup:
                  type: string
                  description: From asking for a pod until it serves. The default is learned from the pods.
                  maxLength: 16
                  pattern: '^([0-9]{1,4}h([0-9]{1,4}m)?([0-9]{1,6}s)?|[0-9]{1,4}m([0-9]{1,6}s)?|[0-9]{1,6}s)$'
                  x-kubernetes-validations:
                    - {rule: duration(self) <= duration('1h'), message: it may be at most 1h}
                risk:
                  type: string
                  description: An unserved request costs as much as serving 1000, 100 or 10. The default is Normal.
                  enum: [Conservative, Normal, BestEffort]
                policy:
                  type: string
                  description: The default is foresail. The others are published methods.
                  enum: [foresail, hpa-plus, p-hpa, madu, elascale, rl]
                excess:
                  type: number
                  description: The mean utilisation that hpa-plus and madu aim for. The default is 0.9.
                  # A fractional minimum is rounded down for a value that is written as an integer.
                  x-kubernetes-validations:
                    - {rule: self >= 0.1 && self <= 1.0, message: it must be between 0.1 and 1}
                maxGrowth:
                  type: number
                  description: The most that a forecast may multiply the count by in a minute. The default is 4.
                  minimum: 1
                  maximum: 1000
                originalTarget:
                  type: integer
                  description: The CPU target, in percent, to follow when unsure. The default is the HPA's when Foresail first saw it, or 70.
                  minimum: 1
                  maximum: 100
                minReplicas:
                  type: integer
                  description: The least that Foresail asks for.
                  minimum: 1
                  maximum: 200000
                maxReplicas:
                  type: integer
                  description: The most that Foresail asks for. An HPA may still go up to its own maximum.
                  minimum: 1
                  maximum: 200000
                timeZone:
                  type: string
                  description: The zone of the service's daily rhythm, such as Europe/Berlin. The default is UTC.
                  maxLength: 64
                  pattern: '^[-+A-Za-z0-9_/:]+$'
                holidays:
                  type: array
                  description: Local dates on which traffic is not that of a usual day.
                  maxItems: 400
                  items: {type: string, format: date}
                events:
                  type: array
                  description: Launches and sales, for which pods are made ready and from which nothing is learned.
                  maxItems: 100
                  items:
                    type: object
                    required: [start, duration, multiple]
                    properties:
                      start: {type: string, format: date-time}
                      duration:
                        type: string
                        maxLength: 16
                        pattern: '^([0-9]{1,4}h([0-9]{1,4}m)?([0-9]{1,6}s)?|[0-9]{1,4}m([0-9]{1,6}s)?|[0-9]{1,6}s)$'
                        x-kubernetes-validations:
                          - {rule: duration(self) > duration('0s'), message: an event must end after it starts}
                      multiple: {type: number, description: The load as a multiple of normal., minimum: 1, maximum: 1000}
                minimums:
                  type: array
                  description: Counts to have ready in the same local hours each week, such as "Mon-Fri 08:00-18:00=20".
                  maxItems: 50
                  items:
                    type: string
                    maxLength: 80
                    pattern: '^((Mon|Tue|Wed|Thu|Fri|Sat|Sun)([-,](Mon|Tue|Wed|Thu|Fri|Sat|Sun))* )?([01]?[0-9]|2[0-3]):[0-5][0-9]-(([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00)=[0-9]{1,6}$'
            status:
              type: object
              properties:
                observedGeneration: {type: integer}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
                updated: {type: string, format: date-time, description: When the figures last changed.}
                desired: {type: integer, description: "The floor, the count or the metric; in Observe mode, what the floor would be."}
                reason: {type: string}
                leader: {type: string, description: The model with the most say.}
                models: {type: string, description: "light, or full with a seat in the operator's pool."}
                source: {type: string, description: Where the demand is read.}
                demand: {type: number, description: "Requests a second, or cores."}
                forecast: {type: number, description: The median demand expected one start-up time from now.}
                podCapacity: {type: number}
                replicas: {type: integer}
                readyReplicas: {type: integer}
                pendingReplicas: {type: integer, description: Pods that are waiting for a node.}
                hpaAlone: {type: integer, description: The count that the original HPA would have.}
                baseline: {type: integer, description: The HPA's own minReplicas.}
                metric: {type: integer, description: What is exported in Metric mode.}
                startup:
                  type: object
                  properties:
                    plannedSeconds: {type: integer}
                    medianSeconds: {type: integer}
                    longestSeconds: {type: integer}
                    samples: {type: integer}
