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
    - jsonPath: .status.lastDelivery.time
      name: Delivered
      type: date
    - jsonPath: .status.lastError.message
      name: Error
      priority: 1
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
              concurrency:
                description: |-
                  Concurrency is the most calls at once from each replica of the mqt role: 4 unless set. With 1,
                  messages are handled one at a time and in order, however many replicas there are.
                nullable: true
                type: integer
              contentType:
                nullable: true
                type: string
              cooldownPeriod:
                format: int32
                nullable: true
                type: integer
              errorTopic:
                nullable: true
                type: string
              fromBeginning:
                description: FromBeginning makes a new trigger start with all that
                  its topic holds, not at its end.
                nullable: true
                type: boolean
              functionref:
                description: FunctionReference says which function of its own namespace
                  a trigger calls.
                properties:
                  alias:
                    nullable: true
                    type: string
                  functionweights:
                    additionalProperties:
                      nullable: true
                      type: integer
                    description: FunctionWeights splits an HTTP trigger's requests
                      at random, in proportion.
                    nullable: true
                    type: object
                  name:
                    nullable: true
                    type: string
                  type:
                    description: FunctionReferenceType says which fields of a FunctionReference
                      count. Empty means by name.
                    nullable: true
                    type: string
                  version:
                    nullable: true
                    type: string
                nullable: true
                type: object
              maxReplicaCount:
                format: int32
                nullable: true
                type: integer
              maxRetries:
                nullable: true
                type: integer
              messageQueueType:
                nullable: true
                type: string
              metadata:
                additionalProperties:
                  nullable: true
                  type: string
                nullable: true
                type: object
              minReplicaCount:
                format: int32
                nullable: true
                type: integer
              mqtkind:
                description: |-
                  Kind is fission or keda, and changes nothing. Of KEDA's fields, which follow, only Metadata and
                  Secret have an effect: they locate a broker of the user's own.
                nullable: true
                type: string
              podspec:
                nullable: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              pollingInterval:
                format: int32
                nullable: true
                type: integer
              respTopic:
                nullable: true
                type: string
              secret:
                nullable: true
                type: string
              topic:
                nullable: true
                type: string
            type: object
          status:
            description: MessageQueueTriggerStatus says whether the trigger delivers.
            properties:
              conditions:
                x-kubernetes-preserve-unknown-fields: true
              lastDelivery:
                description: LastDelivery is the latest call that the function answered
                  with success.
                properties:
                  id:
                    description: ID is what the function is sent as X-Fission-Delivery-Id.
                    nullable: true
                    type: string
                  message:
                    description: Message is the cause of a failure.
                    nullable: true
                    type: string
                  statusCode:
                    description: StatusCode is that of the reply, if there was one.
                    nullable: true
                    type: integer
                  time:
                    format: date-time
                    nullable: true
                    type: string
                nullable: true
                type: object
              lastError:
                description: LastError is the latest that failed. It stays after later
                  ones succeed.
                properties:
                  id:
                    description: ID is what the function is sent as X-Fission-Delivery-Id.
                    nullable: true
                    type: string
                  message:
                    description: Message is the cause of a failure.
                    nullable: true
                    type: string
                  statusCode:
                    description: StatusCode is that of the reply, if there was one.
                    nullable: true
                    type: integer
                  time:
                    format: date-time
                    nullable: true
                    type: string
                nullable: true
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation that the conditions
                  describe.
                format: int64
                nullable: true
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
