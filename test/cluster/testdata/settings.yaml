# As Fission's CLI writes specs: with null, "" and {} for what is not set.
apiVersion: v1
kind: ConfigMap
metadata: {name: greeting}
data: {text: hello}
---
apiVersion: fission.io/v1
kind: Environment
metadata:
  creationTimestamp: null
  name: custom
spec:
  builder: {}
  imagepullsecret: registry
  keeparchive: false
  poolsize: 2
  resources:
    limits: {memory: 200Mi}
    requests: {cpu: 20m}
  runtime:
    image: node
    container:
      name: ""
      env: [{name: COLOUR, value: green}]
      resources: {}
    podspec:
      nodeSelector: {kubernetes.io/os: linux}
      containers:
        - name: custom
          volumeMounts: [{name: greeting, mountPath: /etc/greeting}]
      volumes:
        - name: greeting
          configMap: {name: greeting}
  terminationGracePeriod: 45
  version: 3
---
apiVersion: fission.io/v1
kind: Package
metadata:
  creationTimestamp: null
  name: applied
spec:
  deployment:
    checksum: {}
    literal: $PROBE
    type: literal
  environment: {name: custom, namespace: ""}
  source:
    checksum: {}
status:
  buildstatus: none
  lastUpdateTimestamp: null
---
apiVersion: fission.io/v1
kind: Function
metadata:
  creationTimestamp: null
  name: applied
spec:
  InvokeStrategy:
    ExecutionStrategy: {ExecutorType: poolmgr, MaxScale: 0, MinScale: 0, SpecializationTimeout: 120, TargetCPUPercent: 0}
    StrategyType: execution
  concurrency: 1
  configmaps: null
  environment: {name: custom, namespace: ""}
  package:
    packageref: {name: applied, namespace: ""}
  resources: {}
---
apiVersion: fission.io/v1
kind: HTTPTrigger
metadata:
  creationTimestamp: null
  name: applied
spec:
  createingress: false
  functionref: {functionweights: null, name: applied, type: name}
  host: ""
  ingressconfig: {annotations: null, host: "*", path: /applied, tls: ""}
  method: ""
  methods: [POST]
  prefix: ""
  relativeurl: /applied
---
apiVersion: fission.io/v1
kind: Function
metadata: {name: privileged}
spec:
  environment: {name: custom}
  package:
    packageref: {name: applied}
  InvokeStrategy:
    ExecutionStrategy: {ExecutorType: newdeploy, MinScale: 1, MaxScale: 1}
  podspec:
    hostNetwork: true
    containers:
      - name: privileged
        securityContext: {privileged: true}
