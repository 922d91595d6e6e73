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
    - jsonPath: .status.status
      name: Status
      type: string
    - jsonPath: .status.rollout.weight
      name: Weight
      type: integer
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
        description: |-
          CanaryConfig moves a route's calls from one function or version to another, step by step, and
          back if too many fail.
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
                description: |-
                  FailureThreshold is the percentage of failures above which the rollout is undone. It has no
                  default: 0 allows no failure.
                nullable: true
                type: integer
              newfunction:
                nullable: true
                type: string
              oldfunction:
                nullable: true
                type: string
              trigger:
                description: Trigger names an HTTP trigger. If that refers to an alias,
                  NewFunction and OldFunction name versions.
                nullable: true
                type: string
              weightincrement:
                description: WeightIncrement is the percentage of calls that each
                  step moves.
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
              rollout:
                description: Rollout is absent until the rollout begins.
                properties:
                  alias:
                    description: Alias is set if the weight that moves is an alias's.
                    nullable: true
                    type: string
                  calls:
                    description: Calls are those of the new function, through the
                      route, that have been counted in this step.
                    format: int64
                    nullable: true
                    type: integer
                  failures:
                    description: Failures are those of Calls that failed.
                    format: int64
                    nullable: true
                    type: integer
                  generation:
                    description: Generation is that of the spec when the rollout began,
                      and the three names are from it.
                    format: int64
                    nullable: true
                    type: integer
                  lateCalls:
                    description: LateCalls are those of Calls that began in an earlier
                      step.
                    format: int64
                    nullable: true
                    type: integer
                  newfunction:
                    nullable: true
                    type: string
                  nextWeight:
                    description: NextWeight is a step that has been decided, and may
                      not have been written to the route yet.
                    nullable: true
                    type: integer
                  oldfunction:
                    nullable: true
                    type: string
                  step:
                    description: Step counts the changes of weight.
                    nullable: true
                    type: integer
                  stepBegan:
                    format: date-time
                    nullable: true
                    type: string
                  trigger:
                    nullable: true
                    type: string
                  verdict:
                    description: Verdict is set once the end has been decided. The
                      phase follows when the route has been written.
                    properties:
                      message:
                        nullable: true
                        type: string
                      reason:
                        nullable: true
                        type: string
                      status:
                        nullable: true
                        type: string
                    nullable: true
                    type: object
                  weight:
                    description: Weight is the new function's percentage of the calls
                      that go to either.
                    nullable: true
                    type: integer
                nullable: true
                type: object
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
