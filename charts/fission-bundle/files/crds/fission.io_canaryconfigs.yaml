---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: canaryconfigs.fission.io
spec:
  group: fission.io
  names:
    categories:
    - fission
    kind: CanaryConfig
    listKind: CanaryConfigList
    plural: canaryconfigs
    shortNames:
    - canarycfg
    singular: canaryconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.trigger
      name: Route
      type: string
    - jsonPath: .spec.oldfunction
      name: Old
      type: string
    - jsonPath: .spec.newfunction
      name: New
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: CanaryConfig moves a route's weight from one function to another,
          step by step.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: CanaryConfigSpec is the plan of a rollout.
            properties:
              duration:
                description: Duration is the time between steps, such as "2m".
                nullable: true
                type: string
              failureType:
                description: FailureType is empty or "status-code".
                nullable: true
                type: string
              failurethreshold:
                description: FailureThreshold is the percentage of failures above
                  which the rollout is undone.
                nullable: true
                type: integer
              newfunction:
                nullable: true
                type: string
              oldfunction:
                nullable: true
                type: string
              trigger:
                nullable: true
                type: string
              weightincrement:
                nullable: true
                type: integer
            type: object
          status:
            description: CanaryConfigStatus is how the rollout stands.
            properties:
              conditions:
                x-kubernetes-preserve-unknown-fields: true
              observedGeneration:
                description: ObservedGeneration is the generation that the conditions
                  describe.
                format: int64
                nullable: true
                type: integer
              status:
                description: Phase is pending, succeeded, failed or aborted.
                nullable: true
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
