apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: scalerrecords.foresail.dev
spec:
  group: foresail.dev
  scope: Namespaced
  names: {kind: ScalerRecord, plural: scalerrecords, singular: scalerrecord}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: What the operator keeps over a restart for the PredictiveScaler of the same name. It is deleted with that scaler.
          properties:
            state:
              type: string
              description: The operator's own JSON. Read it with `foresail explain`.
              maxLength: 524288
