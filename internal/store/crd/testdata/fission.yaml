# Resources in the shape that Fission's tools write, with null, "" and {} for what is not set.
apiVersion: fission.io/v1
kind: Environment
metadata: {name: node, creationTimestamp: null}
spec:
  version: 3
  allowedFunctionsPerContainer: ""
  builder: {command: "", container: {name: "", resources: {}}}
  imagepullsecret: ""
  keeparchive: false
  poolsize: 3
  resources: {limits: {cpu: 0.5, memory: 128Mi}, requests: null}
  runtime:
    image: ghcr.io/fission/node-env
    container: {name: "", resources: {}, env: [{name: MODE, value: live}]}
    podspec: {containers: null}
  terminationGracePeriod: null
status: {}
---
apiVersion: fission.io/v1
kind: Package
metadata: {name: hello, creationTimestamp: null}
spec:
  buildcmd: ""
  deployment: {type: literal, literal: aGk=, url: "", checksum: {}, oci: {}}
  environment: {name: node, namespace: ""}
  source: {type: "", literal: "", checksum: {type: "", sum: ""}, oci: null}
status: {buildstatus: succeeded, buildlog: "", lastUpdateTimestamp: null}
---
apiVersion: fission.io/v1
kind: Function
metadata: {name: hello, creationTimestamp: null}
spec:
  configmaps: null
  secrets: []
  env: null
  environment: {name: node, namespace: ""}
  idletimeout: null
  package:
    functionName: ""
    packageref: {name: hello, namespace: "", resourceversion: ""}
  podspec: null
  resources: {}
  versioning: {}
---
apiVersion: fission.io/v1
kind: Function
metadata: {name: container, creationTimestamp: null, labels: null}
spec:
  InvokeStrategy:
    StrategyType: execution
    ExecutionStrategy:
      {ExecutorType: container, MinScale: 0, MaxScale: 1, SpecializationTimeout: 0, TargetCPUPercent: 0, hpaMetrics: null, hpaBehavior: {}}
  environment: {name: "", namespace: ""}
  package: {packageref: {name: "", namespace: ""}}
  podspec:
    containers: [{name: container, image: nginx, ports: [{containerPort: 80}], resources: {}}]
---
apiVersion: fission.io/v1
kind: HTTPTrigger
metadata: {name: hello, creationTimestamp: null}
spec:
  corsConfig: {}
  createingress: false
  functionref: {type: name, name: hello, functionweights: null}
  host: null
  ingressconfig: {annotations: null, host: "*", path: /hello, tls: ""}
  method: ""
  methods: [GET]
  prefix: ""
  relativeurl: /hello
  routeConfig: null
---
apiVersion: fission.io/v1
kind: TimeTrigger
metadata: {name: hello, creationTimestamp: null}
spec: {cron: "@daily", method: "", subpath: "", functionref: {type: name, name: hello, functionweights: {}}}
---
apiVersion: fission.io/v1
kind: MessageQueueTrigger
metadata: {name: hello, creationTimestamp: null}
spec: {topic: a, respTopic: "", mqtkind: "", metadata: {}, minReplicaCount: null, podspec: {}, functionref: {name: hello}}
---
apiVersion: fission.io/v1
kind: KubernetesWatchTrigger
metadata: {name: hello, creationTimestamp: null}
spec: {type: pod, namespace: "", labelselector: null, functionref: {name: hello}}
---
apiVersion: fission.io/v1
kind: CanaryConfig
metadata: {name: hello, creationTimestamp: null}
spec: {trigger: hello, newfunction: b, oldfunction: c, duration: "", failureType: ""}
status: {status: ""}
