---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: timetriggers.fission.io
spec:
  group: fission.io
  names:
    categories:
    - fission
    kind: TimeTrigger
    listKind: TimeTriggerList
    plural: timetriggers
    shortNames:
    - tt
    singular: timetrigger
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.cron
      name: Cron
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
        description: TimeTrigger calls a function on a schedule.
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
            description: TimeTriggerSpec is a schedule and the call to make.
            properties:
              cron:
                description: |-
                  Cron has five fields, or six with seconds first, or is a descriptor such as @hourly. It is in
                  UTC unless it begins with a zone, such as CRON_TZ=Europe/Paris.
                nullable: true
                type: string
              deadlineSeconds:
                description: 'DeadlineSeconds is how late a run may start: an hour
                  unless set.'
                nullable: true
                type: integer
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
              method:
                description: Method is POST unless set.
                nullable: true
                type: string
              overlap:
                description: Overlap is allow, skip or wait. It is allow unless set.
                nullable: true
                type: string
              subpath:
                description: Subpath is / unless set. It may have a query.
                nullable: true
                type: string
            type: object
          status:
            description: TimeTriggerStatus says whether the trigger fires.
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
              ledger:
                description: Ledger is absent until a timer has taken the trigger
                  up.
                properties:
                  cron:
                    description: Cron is the schedule that the times below belong
                      to.
                    nullable: true
                    type: string
                  latest:
                    description: Latest is the last time that came due.
                    format: date-time
                    nullable: true
                    type: string
                  runs:
                    description: Runs are claimed, and have not ended.
                    items:
                      description: TimerRun is a call that a timer is making.
                      properties:
                        claim:
                          description: Claim is a random text by which the timer knows
                            it for its own.
                          nullable: true
                          type: string
                        renewals:
                          description: Renewals goes up for as long as the timer lives.
                          nullable: true
                          type: integer
                        time:
                          description: Time is when it was due.
                          format: date-time
                          nullable: true
                          type: string
                      nullable: true
                      type: object
                    nullable: true
                    type: array
                  since:
                    description: Since is when that took effect. An @every schedule
                      counts from it.
                    format: date-time
                    nullable: true
                    type: string
                  through:
                    description: Through is how far the schedule has been followed.
                      The next time comes after it.
                    format: date-time
                    nullable: true
                    type: string
                  version:
                    description: Version is that of the ledger's format.
                    nullable: true
                    type: integer
                  waiting:
                    description: Waiting is set while the run of Latest is still to
                      be claimed.
                    nullable: true
                    type: boolean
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
