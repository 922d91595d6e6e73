---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: packages.fission.io
spec:
  group: fission.io
  names:
    categories:
    - fission
    kind: Package
    listKind: PackageList
    plural: packages
    shortNames:
    - pkg
    singular: package
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.environment.name
      name: Environment
      type: string
    - jsonPath: .status.buildstatus
      name: Build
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
        description: Package is code, as source to build or as a deployment to run.
          Several functions may share one.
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
            description: PackageSpec is a package's code and the environment it is
              written for.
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
                description: EnvironmentReference names an environment in the namespace
                  of the object that holds it.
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
            type: object
          status:
            description: PackageStatus is the state of a package's build.
            properties:
              build:
                description: BuildRecord is the platform's own note of which build
                  a status describes.
                properties:
                  attempts:
                    description: Attempts counts this run, and those before it that
                      a crash cut short.
                    nullable: true
                    type: integer
                  id:
                    description: ID differs for each run of the build command.
                    nullable: true
                    type: string
                  logCut:
                    description: LogCut is how many bytes the log has lost from its
                      start. If any, its first line says so.
                    format: int64
                    nullable: true
                    type: integer
                  subject:
                    description: Subject is a digest of the archives and the settings
                      that the status is about.
                    nullable: true
                    type: string
                nullable: true
                type: object
              buildlog:
                nullable: true
                type: string
              buildstatus:
                description: BuildStatus is how far a package's build has come.
                nullable: true
                type: string
              conditions:
                x-kubernetes-preserve-unknown-fields: true
              contentHash:
                nullable: true
                type: string
              lastUpdateTimestamp:
                format: date-time
                nullable: true
                type: string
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
