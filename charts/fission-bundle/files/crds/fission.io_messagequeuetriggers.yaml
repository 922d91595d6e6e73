---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: messagequeuetriggers.fission.io
spec:
  group: fission.io
  names:
    categories:
    - fission
    kind: MessageQueueTrigger
    listKind: MessageQueueTriggerList
    plural: messagequeuetriggers
    shortNames:
    - mqt
    singular: messagequeuetrigger
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.topic
      name: Topic
      type: string
    - jsonPath: .spec.functionref.name
      name: Function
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
        description: MessageQueueTrigger calls a function for each message on a topic.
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
            description: MessageQueueTriggerSpec says where messages come from, and
              where replies and failures go.
            properties:
              contentType:
                type: string
              cooldownPeriod:
                format: int32
                type: integer
              errorTopic:
                type: string
              functionref:
                description: FunctionReference says which function of its own namespace
                  a trigger calls.
                properties:
                  alias:
                    type: string
                  functionweights:
                    additionalProperties:
                      type: integer
                    description: FunctionWeights splits an HTTP trigger's requests
                      at random, in proportion.
                    type: object
                  name:
                    type: string
                  type:
                    description: FunctionReferenceType says which fields of a FunctionReference
                      count. Empty means by name.
                    type: string
                  version:
                    type: string
                type: object
              maxReplicaCount:
                format: int32
                type: integer
              maxRetries:
                type: integer
              messageQueueType:
                type: string
              metadata:
                additionalProperties:
                  type: string
                type: object
              minReplicaCount:
                format: int32
                type: integer
              mqtkind:
                description: Kind is fission or keda. The fields after it are KEDA's.
                type: string
              podspec:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              pollingInterval:
                format: int32
                type: integer
              respTopic:
                type: string
              secret:
                type: string
              topic:
                type: string
            type: object
          status:
            default:
              conditions:
              - message: this version stores resources of this kind, but does not
                  act on them
                reason: Unsupported
                status: "False"
                type: Ready
            description: MessageQueueTriggerStatus says whether the trigger delivers.
            properties:
              conditions:
                x-kubernetes-preserve-unknown-fields: true
              observedGeneration:
                description: ObservedGeneration is the generation that the conditions
                  describe.
                format: int64
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
