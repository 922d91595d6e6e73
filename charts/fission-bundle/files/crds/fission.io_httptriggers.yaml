---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: httptriggers.fission.io
spec:
  group: fission.io
  names:
    categories:
    - fission
    kind: HTTPTrigger
    listKind: HTTPTriggerList
    plural: httptriggers
    shortNames:
    - ht
    singular: httptrigger
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.methods
      name: Methods
      type: string
    - jsonPath: .spec.host
      name: Host
      priority: 1
      type: string
    - jsonPath: .spec.relativeurl
      name: URL
      type: string
    - jsonPath: .spec.prefix
      name: Prefix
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
        description: 'HTTPTrigger is a route: it sends matching requests to a function.'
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
            description: HTTPTriggerSpec says which requests a route takes, and where
              they go.
            properties:
              corsConfig:
                description: CORSConfig lets pages of other origins call a route.
                properties:
                  allowCredentials:
                    nullable: true
                    type: boolean
                  allowHeaders:
                    items:
                      nullable: true
                      type: string
                    nullable: true
                    type: array
                  allowMethods:
                    items:
                      nullable: true
                      type: string
                    nullable: true
                    type: array
                  allowOrigins:
                    description: AllowOrigins holds a scheme and host each, or "*".
                    items:
                      nullable: true
                      type: string
                    nullable: true
                    type: array
                  exposeHeaders:
                    items:
                      nullable: true
                      type: string
                    nullable: true
                    type: array
                  maxAge:
                    description: MaxAge is a duration, such as "10m".
                    nullable: true
                    type: string
                nullable: true
                type: object
              createingress:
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
              host:
                description: Host, if set, must equal the Host header, port included.
                nullable: true
                type: string
              ingressconfig:
                description: IngressConfig describes the Ingress that CreateIngress
                  asks for. It has no part in matching.
                properties:
                  annotations:
                    additionalProperties:
                      nullable: true
                      type: string
                    nullable: true
                    type: object
                  host:
                    nullable: true
                    type: string
                  path:
                    nullable: true
                    type: string
                  tls:
                    nullable: true
                    type: string
                nullable: true
                type: object
              invocationMode:
                description: InvocationMode is "async" for a route whose calls are
                  queued.
                nullable: true
                type: string
              keepPrefix:
                description: KeepPrefix shows the function the whole path, not only
                  what follows the prefix.
                nullable: true
                type: boolean
              method:
                description: Method is the older form of Methods. Both apply.
                nullable: true
                type: string
              methods:
                items:
                  nullable: true
                  type: string
                nullable: true
                type: array
              prefix:
                description: Prefix matches a path and all below it. It wins over
                  RelativeURL.
                nullable: true
                type: string
              relativeurl:
                description: RelativeURL matches a whole path. See [ParseTemplate].
                nullable: true
                type: string
              routeConfig:
                description: RouteConfig describes how a cluster exposes a route.
                properties:
                  annotations:
                    additionalProperties:
                      nullable: true
                      type: string
                    nullable: true
                    type: object
                  gateway:
                    description: GatewayConfig lists the gateways that a route attaches
                      to.
                    properties:
                      parentRefs:
                        items:
                          description: GatewayReference names a gateway's listener.
                          properties:
                            name:
                              nullable: true
                              type: string
                            namespace:
                              nullable: true
                              type: string
                            port:
                              format: int32
                              nullable: true
                              type: integer
                            sectionName:
                              nullable: true
                              type: string
                          nullable: true
                          type: object
                        nullable: true
                        type: array
                    nullable: true
                    type: object
                  hostnames:
                    items:
                      nullable: true
                      type: string
                    nullable: true
                    type: array
                  path:
                    nullable: true
                    type: string
                  provider:
                    description: Provider is ingress or gateway.
                    nullable: true
                    type: string
                  tls:
                    nullable: true
                    type: string
                nullable: true
                type: object
            type: object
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
