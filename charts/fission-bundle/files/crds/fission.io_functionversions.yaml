---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: functionversions.fission.io
spec:
  group: fission.io
  names:
    categories:
    - fission
    kind: FunctionVersion
    listKind: FunctionVersionList
    plural: functionversions
    shortNames:
    - fnver
    singular: functionversion
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.functionName
      name: Function
      type: string
    - jsonPath: .spec.sequence
      name: Sequence
      type: integer
    - jsonPath: .spec.packageDigest
      name: Digest
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: FunctionVersion is a function's spec and code as they once went
          live. Its spec cannot be changed.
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
            description: |-
              FunctionVersionSpec is all that a version keeps. The environment, secrets and config maps that the
              snapshot names are not part of it: a version runs with them as they are now.
            properties:
              envObservedGeneration:
                format: int64
                nullable: true
                type: integer
              envRuntimeImage:
                nullable: true
                type: string
              functionGeneration:
                format: int64
                nullable: true
                type: integer
              functionName:
                nullable: true
                type: string
              functionUID:
                description: |-
                  UID is a type that holds unique ID values, including UUIDs.  Because we
                  don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                  intent and helps make sure that UIDs and names do not get conflated.
                nullable: true
                type: string
              package:
                description: |-
                  Package is a copy of the spec of the function's package. Without one, the version runs the
                  package that the snapshot names, as Fission's do.
                properties:
                  buildcmd:
                    description: BuildCommand replaces the environment's build command.
                    nullable: true
                    type: string
                  deployment:
                    description: Deployment is what runs.
                    properties:
                      checksum:
                        description: Checksum is a digest of an archive.
                        properties:
                          sum:
                            description: Sum is in hexadecimal.
                            nullable: true
                            type: string
                          type:
                            description: ChecksumType names a digest algorithm.
                            nullable: true
                            type: string
                        nullable: true
                        type: object
                      literal:
                        description: Literal is the content itself, in base64.
                        nullable: true
                        type: string
                      oci:
                        description: OCIArchive is code delivered as a registry image.
                        properties:
                          digest:
                            nullable: true
                            type: string
                          image:
                            nullable: true
                            type: string
                          imagePullSecrets:
                            items:
                              description: |-
                                LocalObjectReference contains enough information to let you locate the
                                referenced object inside the same namespace.
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  nullable: true
                                  type: string
                              nullable: true
                              type: object
                              x-kubernetes-map-type: atomic
                            nullable: true
                            type: array
                          subPath:
                            nullable: true
                            type: string
                        nullable: true
                        type: object
                      type:
                        description: ArchiveType says where an archive is kept.
                        nullable: true
                        type: string
                      url:
                        nullable: true
                        type: string
                    nullable: true
                    type: object
                  environment:
                    description: EnvironmentReference names an environment in the
                      namespace of the object that holds it.
                    properties:
                      name:
                        nullable: true
                        type: string
                      namespace:
                        nullable: true
                        type: string
                    nullable: true
                    type: object
                  source:
                    description: Source is the input of a build.
                    properties:
                      checksum:
                        description: Checksum is a digest of an archive.
                        properties:
                          sum:
                            description: Sum is in hexadecimal.
                            nullable: true
                            type: string
                          type:
                            description: ChecksumType names a digest algorithm.
                            nullable: true
                            type: string
                        nullable: true
                        type: object
                      literal:
                        description: Literal is the content itself, in base64.
                        nullable: true
                        type: string
                      oci:
                        description: OCIArchive is code delivered as a registry image.
                        properties:
                          digest:
                            nullable: true
                            type: string
                          image:
                            nullable: true
                            type: string
                          imagePullSecrets:
                            items:
                              description: |-
                                LocalObjectReference contains enough information to let you locate the
                                referenced object inside the same namespace.
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  nullable: true
                                  type: string
                              nullable: true
                              type: object
                              x-kubernetes-map-type: atomic
                            nullable: true
                            type: array
                          subPath:
                            nullable: true
                            type: string
                        nullable: true
                        type: object
                      type:
                        description: ArchiveType says where an archive is kept.
                        nullable: true
                        type: string
                      url:
                        nullable: true
                        type: string
                    nullable: true
                    type: object
                nullable: true
                type: object
              packageDigest:
                description: PackageDigest is "sha256:" and the checksum of the deployment
                  archive, if that is known.
                nullable: true
                type: string
              publishedAt:
                format: date-time
                nullable: true
                type: string
              sequence:
                description: Sequence counts a function's versions from 1.
                format: int64
                nullable: true
                type: integer
              snapshot:
                description: FunctionSpec says what a function runs and how it scales.
                  Its methods apply the defaults.
                properties:
                  InvokeStrategy:
                    description: InvokeStrategy wraps the execution strategy.
                    properties:
                      ExecutionStrategy:
                        description: ExecutionStrategy bounds the number of a function's
                          instances.
                        properties:
                          ExecutorType:
                            description: ExecutorType is Fission's name for a way
                              of running a function.
                            nullable: true
                            type: string
                          MaxScale:
                            description: MaxScale of 0 leaves the limit to Concurrency.
                            nullable: true
                            type: integer
                          MinScale:
                            nullable: true
                            type: integer
                          SpecializationTimeout:
                            description: SpecializationTimeout is in seconds.
                            nullable: true
                            type: integer
                          TargetCPUPercent:
                            nullable: true
                            type: integer
                          hpaBehavior:
                            nullable: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          hpaMetrics:
                            x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        type: object
                      StrategyType:
                        description: StrategyType is empty or "execution".
                        nullable: true
                        type: string
                    nullable: true
                    type: object
                  concurrency:
                    description: Concurrency limits instances, not requests.
                    nullable: true
                    type: integer
                  configmaps:
                    items:
                      description: MountReference names a secret or config map in
                        the function's namespace.
                      properties:
                        mountPath:
                          description: MountPath replaces namespace/name below the
                            root that its files appear in.
                          nullable: true
                          type: string
                        name:
                          nullable: true
                          type: string
                        namespace:
                          nullable: true
                          type: string
                      nullable: true
                      type: object
                    nullable: true
                    type: array
                  env:
                    items:
                      description: EnvVar represents an environment variable present
                        in a Container.
                      properties:
                        name:
                          description: |-
                            Name of the environment variable.
                            May consist of any printable ASCII characters except '='.
                          nullable: true
                          type: string
                        value:
                          description: |-
                            Variable references $(VAR_NAME) are expanded
                            using the previously defined environment variables in the container and
                            any service environment variables. If a variable cannot be resolved,
                            the reference in the input string will be unchanged. Double $$ are reduced
                            to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e.
                            "$$(VAR_NAME)" will produce the string literal "$(VAR_NAME)".
                            Escaped references will never be expanded, regardless of whether the variable
                            exists or not.
                            Defaults to "".
                          nullable: true
                          type: string
                        valueFrom:
                          description: Source for the environment variable's value.
                            Cannot be used if value is not empty.
                          properties:
                            configMapKeyRef:
                              description: Selects a key of a ConfigMap.
                              properties:
                                key:
                                  description: |-
                                    The key to select from the ConfigMap's Data field.
                                    Keys in the BinaryData field are not currently propagated to container env vars.
                                  nullable: true
                                  type: string
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  nullable: true
                                  type: string
                                optional:
                                  description: Specify whether the ConfigMap or its
                                    key must be defined
                                  nullable: true
                                  type: boolean
                              required:
                              - key
                              nullable: true
                              type: object
                              x-kubernetes-map-type: atomic
                            fieldRef:
                              description: |-
                                Selects a field of the pod: supports metadata.name, metadata.namespace, `metadata.labels['<KEY>']`, `metadata.annotations['<KEY>']`,
                                spec.nodeName, spec.serviceAccountName, status.hostIP, status.podIP, status.podIPs.
                              properties:
                                apiVersion:
                                  description: Version of the schema the FieldPath
                                    is written in terms of, defaults to "v1".
                                  nullable: true
                                  type: string
                                fieldPath:
                                  description: Path of the field to select in the
                                    specified API version.
                                  nullable: true
                                  type: string
                              required:
                              - fieldPath
                              nullable: true
                              type: object
                              x-kubernetes-map-type: atomic
                            fileKeyRef:
                              description: |-
                                FileKeyRef selects a key of the env file.
                                Requires the EnvFiles feature gate to be enabled.
                              properties:
                                key:
                                  description: |-
                                    The key within the env file. An invalid key will prevent the pod from starting.
                                    The keys defined within a source may consist of any printable ASCII characters except '='.
                                    During Alpha stage of the EnvFiles feature gate, the key size is limited to 128 characters.
                                  nullable: true
                                  type: string
                                optional:
                                  default: false
                                  description: |-
                                    Specify whether the file or its key must be defined. If the file or key
                                    does not exist, then the env var is not published.
                                    If optional is set to true and the specified key does not exist,
                                    the environment variable will not be set in the Pod's containers.

                                    If optional is set to false and the specified key does not exist,
                                    an error will be returned during Pod creation.
                                  nullable: true
                                  type: boolean
                                path:
                                  description: |-
                                    The path within the volume from which to select the file.
                                    Must be relative and may not contain the '..' path or start with '..'.
                                  nullable: true
                                  type: string
                                volumeName:
                                  description: The name of the volume mount containing
                                    the env file.
                                  nullable: true
                                  type: string
                              required:
                              - key
                              - path
                              - volumeName
                              nullable: true
                              type: object
                              x-kubernetes-map-type: atomic
                            resourceFieldRef:
                              description: |-
                                Selects a resource of the container: only resources limits and requests
                                (limits.cpu, limits.memory, limits.ephemeral-storage, requests.cpu, requests.memory and requests.ephemeral-storage) are currently supported.
                              properties:
                                containerName:
                                  description: 'Container name: required for volumes,
                                    optional for env vars'
                                  nullable: true
                                  type: string
                                divisor:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Specifies the output format of the
                                    exposed resources, defaults to "1"
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                resource:
                                  description: 'Required: resource to select'
                                  nullable: true
                                  type: string
                              required:
                              - resource
                              nullable: true
                              type: object
                              x-kubernetes-map-type: atomic
                            secretKeyRef:
                              description: Selects a key of a secret in the pod's
                                namespace
                              properties:
                                key:
                                  description: The key of the secret to select from.  Must
                                    be a valid secret key.
                                  nullable: true
                                  type: string
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  nullable: true
                                  type: string
                                optional:
                                  description: Specify whether the Secret or its key
                                    must be defined
                                  nullable: true
                                  type: boolean
                              required:
                              - key
                              nullable: true
                              type: object
                              x-kubernetes-map-type: atomic
                          nullable: true
                          type: object
                      required:
                      - name
                      nullable: true
                      type: object
                    nullable: true
                    type: array
                  envFrom:
                    items:
                      description: EnvFromSource represents the source of a set of
                        ConfigMaps or Secrets
                      properties:
                        configMapRef:
                          description: The ConfigMap to select from
                          properties:
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              nullable: true
                              type: string
                            optional:
                              description: Specify whether the ConfigMap must be defined
                              nullable: true
                              type: boolean
                          nullable: true
                          type: object
                          x-kubernetes-map-type: atomic
                        prefix:
                          description: |-
                            Optional text to prepend to the name of each environment variable.
                            May consist of any printable ASCII characters except '='.
                          nullable: true
                          type: string
                        secretRef:
                          description: The Secret to select from
                          properties:
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              nullable: true
                              type: string
                            optional:
                              description: Specify whether the Secret must be defined
                              nullable: true
                              type: boolean
                          nullable: true
                          type: object
                          x-kubernetes-map-type: atomic
                      nullable: true
                      type: object
                    nullable: true
                    type: array
                  environment:
                    description: EnvironmentReference names an environment in the
                      namespace of the object that holds it.
                    properties:
                      name:
                        nullable: true
                        type: string
                      namespace:
                        nullable: true
                        type: string
                    nullable: true
                    type: object
                  functionTimeout:
                    description: FunctionTimeout is in seconds.
                    nullable: true
                    type: integer
                  idletimeout:
                    description: IdleTimeout is in seconds.
                    nullable: true
                    type: integer
                  invocation:
                    description: Invocation governs asynchronous calls.
                    properties:
                      maxAge:
                        description: MaxAge is how long after its acceptance a call
                          may be attempted. Zero, the default, is for ever.
                        nullable: true
                        type: string
                      onFailure:
                        description: Destination receives the outcome of an asynchronous
                          call.
                        properties:
                          function:
                            description: FunctionReference says which function of
                              its own namespace a trigger calls.
                            properties:
                              alias:
                                nullable: true
                                type: string
                              functionweights:
                                additionalProperties:
                                  nullable: true
                                  type: integer
                                description: FunctionWeights splits an HTTP trigger's
                                  requests at random, in proportion.
                                nullable: true
                                type: object
                              name:
                                nullable: true
                                type: string
                              type:
                                description: FunctionReferenceType says which fields
                                  of a FunctionReference count. Empty means by name.
                                nullable: true
                                type: string
                              version:
                                nullable: true
                                type: string
                            nullable: true
                            type: object
                          topic:
                            description: Topic is the name of a built-in topic, or
                              an object with "topic" and perhaps "messageQueueType".
                            nullable: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        type: object
                      onSuccess:
                        description: Destination receives the outcome of an asynchronous
                          call.
                        properties:
                          function:
                            description: FunctionReference says which function of
                              its own namespace a trigger calls.
                            properties:
                              alias:
                                nullable: true
                                type: string
                              functionweights:
                                additionalProperties:
                                  nullable: true
                                  type: integer
                                description: FunctionWeights splits an HTTP trigger's
                                  requests at random, in proportion.
                                nullable: true
                                type: object
                              name:
                                nullable: true
                                type: string
                              type:
                                description: FunctionReferenceType says which fields
                                  of a FunctionReference count. Empty means by name.
                                nullable: true
                                type: string
                              version:
                                nullable: true
                                type: string
                            nullable: true
                            type: object
                          topic:
                            description: Topic is the name of a built-in topic, or
                              an object with "topic" and perhaps "messageQueueType".
                            nullable: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        type: object
                      retry:
                        description: RetryPolicy spaces the attempts at an asynchronous
                          call.
                        properties:
                          backoffBase:
                            description: 'BackoffBase is the pause after the first
                              failure, which doubles with each other: 1s by default.'
                            nullable: true
                            type: string
                          backoffCap:
                            description: 'BackoffCap is the longest pause: 5m by default,
                              or BackoffBase if that is longer.'
                            nullable: true
                            type: string
                          jitter:
                            description: Jitter takes up to half off each pause, at
                              random. It is on by default.
                            nullable: true
                            type: boolean
                          maxAttempts:
                            description: 'MaxAttempts is how many times the function
                              may fail: 3 by default.'
                            nullable: true
                            type: integer
                        nullable: true
                        type: object
                    nullable: true
                    type: object
                  onceOnly:
                    description: OnceOnly gives every request an instance of its own.
                    nullable: true
                    type: boolean
                  package:
                    description: FunctionPackageRef is a package and an entry point
                      in it.
                    properties:
                      functionName:
                        description: FunctionName is the entry point. Each runtime
                          reads it in its own way.
                        nullable: true
                        type: string
                      packageref:
                        description: PackageRef names a package in the function's
                          namespace.
                        properties:
                          name:
                            nullable: true
                            type: string
                          namespace:
                            nullable: true
                            type: string
                          resourceversion:
                            description: 'ResourceVersion pins nothing: a function
                              always runs its package''s current code.'
                            nullable: true
                            type: string
                        nullable: true
                        type: object
                    nullable: true
                    type: object
                  podspec:
                    nullable: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  provisionedConcurrency:
                    description: ProvisionedConcurrency keeps instances loaded.
                    properties:
                      target:
                        nullable: true
                        type: integer
                      windows:
                        items:
                          description: ProvisionedWindow is another target for a recurring
                            period.
                          properties:
                            duration:
                              nullable: true
                              type: string
                            name:
                              nullable: true
                              type: string
                            start:
                              nullable: true
                              type: string
                            target:
                              nullable: true
                              type: integer
                          nullable: true
                          type: object
                        nullable: true
                        type: array
                    nullable: true
                    type: object
                  requestsPerPod:
                    description: RequestsPerPod is how many requests an instance takes
                      at once.
                    nullable: true
                    type: integer
                  resources:
                    nullable: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  retainPods:
                    description: RetainPods is how many instances are spared when
                      idle.
                    nullable: true
                    type: integer
                  secrets:
                    items:
                      description: MountReference names a secret or config map in
                        the function's namespace.
                      properties:
                        mountPath:
                          description: MountPath replaces namespace/name below the
                            root that its files appear in.
                          nullable: true
                          type: string
                        name:
                          nullable: true
                          type: string
                        namespace:
                          nullable: true
                          type: string
                      nullable: true
                      type: object
                    nullable: true
                    type: array
                  state:
                    description: State describes a function's key-value store.
                    properties:
                      backend:
                        nullable: true
                        type: string
                      defaultTTL:
                        nullable: true
                        type: string
                      keyspace:
                        nullable: true
                        type: string
                      maxKeys:
                        format: int64
                        nullable: true
                        type: integer
                      maxValueBytes:
                        format: int64
                        nullable: true
                        type: integer
                      sticky:
                        description: Sticky names the part of a request that chooses
                          its instance.
                        properties:
                          name:
                            nullable: true
                            type: string
                          source:
                            nullable: true
                            type: string
                        nullable: true
                        type: object
                    nullable: true
                    type: object
                  streaming:
                    description: Streaming bounds long replies. Streams work without
                      it.
                    properties:
                      idleTimeoutSeconds:
                        description: IdleTimeoutSeconds ends a stream that has been
                          silent this long.
                        nullable: true
                        type: integer
                      maxDurationSeconds:
                        description: MaxDurationSeconds ends a stream this long after
                          it began. Zero means never.
                        nullable: true
                        type: integer
                      protocol:
                        description: Protocol is auto, sse, chunked or websocket.
                          The router recognises each by itself.
                        nullable: true
                        type: string
                    nullable: true
                    type: object
                  tool:
                    description: Tool describes a function to clients of the Model
                      Context Protocol.
                    properties:
                      alias:
                        nullable: true
                        type: string
                      description:
                        nullable: true
                        type: string
                      inputSchema:
                        nullable: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      toolName:
                        nullable: true
                        type: string
                    nullable: true
                    type: object
                  versioning:
                    description: Versioning says how many versions of a function are
                      kept.
                    properties:
                      mode:
                        description: Mode is auto or manual. Either way, each revision
                          that goes live is published.
                        nullable: true
                        type: string
                      retain:
                        description: 'Retain is how many of the newest are kept, beside
                          those in use: 10 by default.'
                        nullable: true
                        type: integer
                    nullable: true
                    type: object
                nullable: true
                type: object
            type: object
            x-kubernetes-validations:
            - message: a version cannot be changed; update the function, which makes
                a new one
              rule: self == oldSelf
          status:
            description: 'Status is empty: no role reports on a version.'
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
