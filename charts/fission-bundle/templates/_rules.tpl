{{/* What each role may do in a namespace that is served. */}}
{{- define "fission.rules.served" -}}
apiserver:
  - apiGroups: [fission.io]
    resources:
      {{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
      {{- $plural := ($.Files.Get $path | fromYaml).spec.names.plural }}
      - {{ $plural }}
      - {{ $plural }}/status
      {{- end }}
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get, list, watch, create, update, delete]
router:
  - apiGroups: [fission.io]
    resources: [functions, functionversions, functionaliases, canaryconfigs]
    verbs: [list, watch]
  - apiGroups: [fission.io]
    resources: [httptriggers]
    verbs: [get, list, watch]
  - apiGroups: [fission.io]
    resources: [httptriggers/status]
    verbs: [update]
poolmgr:
  - apiGroups: [fission.io]
    resources: [environments, functions, packages]
    verbs: [get, list, watch]
  - apiGroups: [fission.io]
    resources: [functionaliases, httptriggers, timetriggers, messagequeuetriggers, kuberneteswatchtriggers, canaryconfigs]
    verbs: [get, list, watch]
  - apiGroups: [fission.io]
    resources: [functionversions]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [fission.io]
    resources: [environments/status, functions/status, packages/status, functionaliases/status, canaryconfigs/status]
    verbs: [update]
  - apiGroups: [fission.io]
    resources: [httptriggers, functionaliases]
    verbs: [update]
  - &runPods
    apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get, list, watch]
buildermgr:
  - apiGroups: [fission.io]
    resources: [environments, packages]
    verbs: [get, list, watch]
  - apiGroups: [fission.io]
    resources: [packages, packages/status]
    verbs: [update]
  - *runPods
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get]
storage:
  - apiGroups: [fission.io]
    resources: [packages, functionversions]
    verbs: [list, watch]
timer:
  - apiGroups: [fission.io]
    resources: [functions, functionversions, functionaliases, timetriggers]
    verbs: [get, list, watch]
  - apiGroups: [fission.io]
    resources: [timetriggers/status]
    verbs: [update]
mqt:
  - apiGroups: [fission.io]
    resources: [functions, functionversions, functionaliases, messagequeuetriggers]
    verbs: [get, list, watch]
  - apiGroups: [fission.io]
    resources: [messagequeuetriggers/status]
    verbs: [update]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
kubewatcher:
  - apiGroups: [fission.io]
    resources: [kuberneteswatchtriggers]
    verbs: [get]
  - apiGroups: [fission.io]
    resources: [kuberneteswatchtriggers/status]
    verbs: [update]
  - apiGroups: [fission.io]
    resources:
      {{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
      - {{ ($.Files.Get $path | fromYaml).spec.names.plural }}
      {{- end }}
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods, services, replicationcontrollers, configmaps, endpoints, events, persistentvolumeclaims]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list, watch]
  {{- range .Values.kubewatcher.extraRules }}
  - apiGroups: {{ toJson .apiGroups }}
    resources: {{ toJson .resources }}
    verbs: [list, watch]
  {{- end }}
{{- end }}

{{/*
What each role may do in the release's namespace. The Lease fission-routes is the lock on claiming a route,
and the others name the elected process of a role. Kubernetes cannot limit create by name.
*/}}
{{- define "fission.rules.platform" -}}
apiserver:
  - &findPoolManager
    apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [fission-poolmgr]
    verbs: [list, watch]
  - &createLeases
    apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [fission-routes]
    verbs: [get, update]
router:
  - *findPoolManager
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch, create, update, delete]
poolmgr:
  - *findPoolManager
  - *createLeases
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [fission-poolmgr]
    verbs: [get, update]
buildermgr:
  - *findPoolManager
  - *createLeases
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [fission-buildermgr]
    verbs: [get, list, watch, update]
storage:
  - *findPoolManager
timer:
  - *findPoolManager
mqt:
  - *findPoolManager
kubewatcher:
  - *findPoolManager
  - *createLeases
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [fission-kubewatcher]
    verbs: [get, list, watch, update]
{{- end }}
