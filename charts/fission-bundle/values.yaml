# The namespaces that hold functions and their pods. They must exist.
namespaces: [default]

# "split" gives each role a Deployment. "single" runs them all in one pod, for small clusters.
# Changing it replaces the service accounts, so cold starts pause until the old pool manager's Lease expires.
layout: split

# The images of the bundle and of the runtimes node, python and binary, as "make images" names them.
image:
  registry: "" # The REGISTRY that they were pushed to. Empty if they are already on the nodes.
  tag: "" # Default: the chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: [] # Names of Secrets that exist in the release's namespace and in each one served.

# The sidecar of function pods. Default: the bundle's own image and pull policy.
fetcher:
  image: ""
  imagePullPolicy: ""

# In the single layout, the replicas and resources of these three roles give way to those of "single".
router:
  replicas: 2
  resources: {requests: {cpu: 100m, memory: 64Mi}}
  service: {type: ClusterIP, annotations: {}}
  queueDepth: 1024 # Requests that may wait for one function, on each router.
  trustedProxies: [] # Addresses or CIDR ranges, such as an Ingress controller's, whose X-Forwarded-* are believed.

apiserver:
  replicas: 1
  resources: {requests: {cpu: 50m, memory: 64Mi}}
  service: {type: ClusterIP, annotations: {}} # It speaks plain HTTP. The CLI needs no more than ClusterIP.

poolmgr:
  replicas: 1 # One is elected, and any others stand by.
  resources: {requests: {cpu: 50m, memory: 64Mi}}
  maxInstances: 1000 # The most function pods at once, warm ones included.

single:
  replicas: 1
  resources: {requests: {cpu: 100m, memory: 96Mi}}

# For the platform's pods. Function pods take theirs from their environment.
nodeSelector: {}
tolerations: []
affinity: {}
podAnnotations: {}

shutdown:
  delaySeconds: 5 # A stopping pod serves on for this long, while it is taken out of its Services.
  timeoutSeconds: 30 # Then requests in flight get this long to finish.

# The Secret fission-credentials. An empty token is generated at install, and kept by upgrades.
# "helm template" cannot see the old ones: give both, or make the Secret yourself, with the keys
# admin-token and role-token.
credentials:
  create: true
  adminToken: ""
  roleToken: ""

# Only routers may reach functions, and only the platform its internal ports. This takes a
# network plugin that enforces NetworkPolicies.
networkPolicies:
  install: true

# The custom resource definitions. An uninstall keeps them, and so all functions.
crds:
  install: true
