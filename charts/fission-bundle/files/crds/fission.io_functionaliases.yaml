---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: functionaliases.fission.io
spec:
  group: fission.io
  names:
    categories:
    - fission
    kind: FunctionAlias
    listKind: FunctionAliasList
    plural: functionaliases
    shortNames:
    - fnalias
    singular: functionalias
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.functionName
      name: Function
      type: string
    - jsonPath: .status.resolvedVersion
      name: Version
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
        description: FunctionAlias is a name that can be moved from one of a function's
          versions to another.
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
            description: FunctionAliasSpec has either a Version or a PackageDigest.
            properties:
              functionName:
                nullable: true
                type: string
              packageDigest:
                description: PackageDigest stands for the newest version that has
                  it.
                nullable: true
                type: string
              secondaryVersion:
                nullable: true
                type: string
              version:
                nullable: true
                type: string
              weight:
                description: Weight is the percentage of calls for that version. The
                  rest go to SecondaryVersion.
                nullable: true
                type: integer
            type: object
          status:
            description: FunctionAliasStatus says where an alias leads, and where
              it has led.
            properties:
              conditions:
                x-kubernetes-preserve-unknown-fields: true
              history:
                description: History has the last ten versions that it was moved away
                  from, oldest first.
                items:
                  description: AliasTarget is a version that an alias led to until
                    SwitchedAt.
                  properties:
                    packageDigest:
                      nullable: true
                      type: string
                    switchedAt:
                      format: date-time
                      nullable: true
                      type: string
                    version:
                      nullable: true
                      type: string
                  nullable: true
                  type: object
                nullable: true
                type: array
              observedGeneration:
                description: ObservedGeneration is the generation that the conditions
                  describe.
                format: int64
                nullable: true
                type: integer
              resolvedVersion:
                nullable: true
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
