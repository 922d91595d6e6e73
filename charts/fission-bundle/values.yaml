# The namespaces that hold functions and their pods. They must exist.
namespaces: [default]

# "split" gives each role a Deployment. "single" runs them in one pod, for small clusters: all but
# storage, whose volume would keep a second pod from starting before the first one stops.
# Changing it replaces the service accounts, so cold starts pause until the old pool manager's Lease expires.
layout: split

# The images of the bundle and of the built-in runtimes and builders, as "make images" names them.
image:
  registry: "" # The REGISTRY that they were pushed to. Empty if they are already on the nodes.
  tag: "" # Default: the chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: [] # Names of Secrets that exist in the release's namespace and in each one served.

# The sidecar of function and builder pods. Default: the bundle's own image and pull policy.
fetcher:
  image: ""
  imagePullPolicy: ""

# In the single layout, the replicas and resources of these seven roles give way to those of "single".
router:
  replicas: 2
  resources: {requests: {cpu: 100m, memory: 64Mi}}
  service: {type: ClusterIP, annotations: {}}
  queueDepth: 1024 # Requests that may wait for one function, on each router.
  trustedProxies: [] # Addresses or CIDR ranges, such as an Ingress controller's, whose X-Forwarded-* are believed.
  tlsSecret: "" # A Secret in the release's namespace, with tls.crt and tls.key. The Service then speaks TLS, on port 443.
  login: # Makes every route need a token from POST /auth/login. The account is router-login in the Secret fission-credentials.
    enabled: false
    username: admin
    password: "" # Default: generated, and kept by upgrades.
    lifetimeSeconds: 120 # Of a token.

apiserver:
  replicas: 1
  resources: {requests: {cpu: 50m, memory: 64Mi}}
  service: {type: ClusterIP, annotations: {}} # The CLI needs no more than ClusterIP.
  tlsSecret: "" # As the router's.

poolmgr:
  replicas: 1 # One is elected, and any others stand by.
  resources: {requests: {cpu: 50m, memory: 64Mi}}
  maxInstances: 1000 # The most function pods at once, warm ones included.

buildermgr:
  replicas: 1 # One is elected, and any others stand by.
  resources: {requests: {cpu: 50m, memory: 64Mi}}
  maxBuilds: 8 # The most builds at once.
  buildTimeoutSeconds: 900

timer:
  replicas: 1 # Whichever claims a scheduled time first makes its call.
  resources: {requests: {cpu: 10m, memory: 48Mi}}

mqt:
  replicas: 1 # They share the messages and the asynchronous calls.
  resources: {requests: {cpu: 50m, memory: 64Mi}}

kubewatcher:
  replicas: 1 # One is elected, and any others stand by.
  resources: {requests: {cpu: 10m, memory: 48Mi}}
  extraRules: [] # More kinds to watch, such as {apiGroups: [cert-manager.io], resources: [certificates]}.

single:
  replicas: 1
  resources: {requests: {cpu: 100m, memory: 96Mi}}

# Always one pod. It keeps archives, messages and logs on a volume, unless a bucket, a NATS server or InfluxDB is named.
storage:
  resources: {requests: {cpu: 50m, memory: 64Mi}}
  maxArchiveSize: 2Gi
  graceSeconds: 3600 # How long an archive is kept once nothing uses it.
  downloadTimeoutSeconds: 600 # For an archive at an outside URL.
  env: {} # Variables, such as HTTPS_PROXY. NO_PROXY must then cover the Kubernetes API's address.
  volume: # The claim fission-archives, which an uninstall keeps.
    size: 10Gi
    storageClass: "" # Default: the cluster's.
    existingClaim: "" # A claim of your own, in its place.
  s3:
    bucket: "" # It must exist.
    endpoint: "" # The service's URL, such as https://s3.eu-west-1.amazonaws.com.
    region: "" # Default: the bucket is asked.
    prefix: "" # No two installations may share a bucket and a prefix.
    credentialsSecret: "" # With the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.

# What the roles' listeners allow their callers. An empty or zero value leaves the flag's default.
limits:
  maxRequestSize: "" # Of the body of a request to a route. Default: 4Gi.
  maxConnections: 0 # To each listener. Default: 20000, or a third of the limit on open files if that is less.
  clientTimeoutSeconds: 0 # For sending headers, for a body that pauses, and for a reply that is left unread. Default: 60.

# Topics, asynchronous calls and dead letters.
queues:
  maxTopicSize: 256Mi
  maxQueuedCalls: 10000 # For one function.
  maxQueueSize: 512Mi # Of the asynchronous calls of one namespace, and of its dead letters.
  nats: # A server of your own, with JetStream, in place of the storage role's.
    secret: "" # A Secret in the release's namespace, with the server's address under the key url.
    files: [] # Its other keys, of: creds, ca.crt, tls.crt, tls.key.

# What functions print. The oldest lines go when either limit is reached.
logs:
  retentionHours: 168
  maxSize: 1Gi # Leave room for it in storage.volume.size.
  persistent: true # With both a bucket and a NATS server, false does without the claim: logs then go with the storage pod.
  influxdb: # InfluxDB 1.x, in place of the storage role's volume. Only that role is told of it.
    secret: "" # A Secret in the release's namespace, with the key url, and if it needs them, username and password.
    privateCA: false # Trust the certificates under its key ca.crt.

# A pod on each node, which takes functions' lines to the storage role. It mounts the node's log
# files, so the release's namespace must allow the privileged level of Pod Security.
logger:
  enabled: true
  resources: {requests: {cpu: 20m, memory: 48Mi}}
  podLogDir: /var/log/pods # The kubelet's podLogsDir.
  extraHostPaths: [] # Where the files there link to. With Docker as the runtime: [/var/lib/docker/containers].
  checkpointDir: /var/lib/fission-logger # On each node. It records how much has been read.
  seLinuxType: "" # On nodes that enforce SELinux, a type that may read those files, such as spc_t.
  # It must run wherever a function's pod may.
  nodeSelector: {}
  tolerations: [{operator: Exists}]
  priorityClassName: ""

# What the roles themselves print.
platformLog:
  format: text # Or json.
  level: info # Or debug, warn, error.

# Every role serves /metrics on port 8881 of its pods.
metrics:
  annotations: true # The prometheus.io annotations, on each pod.
  podMonitor: # For the Prometheus Operator, whose definitions must be installed.
    install: false
    labels: {} # Those that your Prometheus selects monitors by.
  scraperNamespaces: [] # The network policies let pods of these namespaces reach that port.

# OpenTelemetry, for the roles. It is off until there is an endpoint.
traces:
  env: {} # OTEL_* variables, such as OTEL_EXPORTER_OTLP_ENDPOINT: http://collector.monitoring:4318.
  headersSecret: "" # A Secret in the release's namespace, with OTEL_EXPORTER_OTLP_HEADERS under the key headers.

# For the platform's pods; the logger takes only the annotations. Function pods take theirs from their environment.
nodeSelector: {}
tolerations: []
affinity: {}
podAnnotations: {}

shutdown:
  delaySeconds: 5 # A stopping pod serves on for this long, while it is taken out of its Services.
  timeoutSeconds: 30 # Then requests in flight get this long to finish.

# The Secret fission-credentials. An empty token is generated at install, and kept by upgrades.
# "helm template" cannot see the old ones: give both, or make the Secret yourself, with the keys
# admin-token and role-token, and for the router's login, router-login. To rotate a token with no
# failed request, give several, one a line: the first is used, and all are accepted.
credentials:
  create: true
  adminToken: ""
  roleToken: ""

# Only routers may reach functions, and only the platform its internal ports, but for those that pods
# need: of storage and of the routers. This takes a network plugin that enforces NetworkPolicies.
networkPolicies:
  install: true

# The custom resource definitions. An uninstall keeps them, and so all functions.
crds:
  install: true
