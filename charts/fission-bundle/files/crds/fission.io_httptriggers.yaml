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
                    type: boolean
                  allowHeaders:
                    items:
                      type: string
                    type: array
                  allowMethods:
                    items:
                      type: string
                    type: array
                  allowOrigins:
                    description: AllowOrigins holds a scheme and host each, or "*".
                    items:
                      type: string
                    type: array
                  exposeHeaders:
                    items:
                      type: string
                    type: array
                  maxAge:
                    description: MaxAge is a duration, such as "10m".
                    type: string
                type: object
              createingress:
                type: boolean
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
              host:
                description: Host, if set, must equal the Host header, port included.
                type: string
              ingressconfig:
                description: IngressConfig describes the Ingress that CreateIngress
                  asks for. It has no part in matching.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    type: object
                  host:
                    type: string
                  path:
                    type: string
                  tls:
                    type: string
                type: object
              invocationMode:
                description: InvocationMode is "async" for a route whose calls are
                  queued.
                type: string
              keepPrefix:
                description: KeepPrefix shows the function the whole path, not only
                  what follows the prefix.
                type: boolean
              method:
                description: Method is the older form of Methods. Both apply.
                type: string
              methods:
                items:
                  type: string
                type: array
              prefix:
                description: Prefix matches a path and all below it. It wins over
                  RelativeURL.
                type: string
              relativeurl:
                description: RelativeURL matches a whole path. See [ParseTemplate].
                type: string
              routeConfig:
                description: RouteConfig describes how a cluster exposes a route.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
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
                              type: string
                            namespace:
                              type: string
                            port:
                              format: int32
                              type: integer
                            sectionName:
                              type: string
                          type: object
                        type: array
                    type: object
                  hostnames:
                    items:
                      type: string
                    type: array
                  path:
                    type: string
                  provider:
                    description: Provider is ingress or gateway.
                    type: string
                  tls:
                    type: string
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
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
