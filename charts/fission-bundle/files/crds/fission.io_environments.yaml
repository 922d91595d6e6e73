---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: environments.fission.io
spec:
  group: fission.io
  names:
    categories:
    - fission
    kind: Environment
    listKind: EnvironmentList
    plural: environments
    shortNames:
    - env
    singular: environment
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.runtime.image
      name: Image
      type: string
    - jsonPath: .spec.poolsize
      name: Poolsize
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
        description: 'Environment is a language: how to run its functions, and how
          to build them.'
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
            description: EnvironmentSpec describes a runtime, its builder and its
              warm pool.
            properties:
              allowAccessToExternalNetwork:
                nullable: true
                type: boolean
              allowedFunctionsPerContainer:
                description: AllowedFunctionsPerContainer is "single" or "infinite",
                  which runs as "single".
                nullable: true
                type: string
              builder:
                description: Builder is the program that turns source archives into
                  deployments.
                properties:
                  command:
                    nullable: true
                    type: string
                  container:
                    nullable: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  image:
                    nullable: true
                    type: string
                  podspec:
                    nullable: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                nullable: true
                type: object
              imagepullsecret:
                nullable: true
                type: string
              keeparchive:
                description: KeepArchive hands a zip to the runtime as it is.
                nullable: true
                type: boolean
              poolsize:
                description: Poolsize is the number of warm instances. See [EnvironmentSpec.WarmInstances].
                nullable: true
                type: integer
              resources:
                nullable: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              runtime:
                description: Runtime is the program that loads and serves functions.
                properties:
                  container:
                    description: Container holds, among other settings, the runtime's
                      variables.
                    nullable: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  image:
                    nullable: true
                    type: string
                  podspec:
                    nullable: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                nullable: true
                type: object
              terminationGracePeriod:
                description: TerminationGracePeriod is in seconds. See [EnvironmentSpec.GracePeriod].
                format: int64
                nullable: true
                type: integer
              version:
                description: Version is that of the runtime protocol, 1 to 3. It cannot
                  be changed.
                nullable: true
                type: integer
            type: object
            x-kubernetes-validations:
            - fieldPath: .version
              message: cannot be changed; create another environment
              rule: '!has(oldSelf.version) || has(self.version) && self.version ==
                oldSelf.version'
          status:
            description: Status is what the platform reports about any resource.
            properties:
              conditions:
                x-kubernetes-preserve-unknown-fields: true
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
