{{- define "fission.labels" -}}
app.kubernetes.io/name: fission-bundle
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Selects the pods that run the role given, in either layout. */}}
{{- define "fission.podsOfRole" -}}
app.kubernetes.io/name: fission-bundle
fission.io/{{ . }}: "true"
{{- end }}

{{/* The same, from any namespace, for a NetworkPolicy. It takes a list of the root context and the role. */}}
{{- define "fission.peer" -}}
- namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: {{ quote (first .).Release.Namespace }}}
  podSelector:
    matchLabels: {{- include "fission.podsOfRole" (last .) | nindent 6 }}
{{- end }}

{{/* Selects the pods of the Deployment or DaemonSet given. */}}
{{- define "fission.podsOfDeployment" -}}
app.kubernetes.io/name: fission-bundle
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* The layout: each Deployment's name, its roles, and the key of its replicas and resources. */}}
{{- define "fission.deployments" -}}
{{- if eq .Values.layout "single" -}}
fission-bundle: {roles: [apiserver, router, poolmgr, buildermgr, timer, mqt, kubewatcher], values: single, account: fission-bundle}
{{- else -}}
apiserver: {roles: [apiserver], values: apiserver, account: fission-apiserver}
router: {roles: [router], values: router, account: fission-router}
poolmgr: {roles: [poolmgr], values: poolmgr, account: fission-poolmgr}
buildermgr: {roles: [buildermgr], values: buildermgr, account: fission-buildermgr}
timer: {roles: [timer], values: timer, account: fission-timer}
mqt: {roles: [mqt], values: mqt, account: fission-mqt}
kubewatcher: {roles: [kubewatcher], values: kubewatcher, account: fission-kubewatcher}
{{- end }}
storage: {roles: [storage], values: storage, account: fission-storage}
{{- end }}

{{/* The claim of the storage role. It needs none if its archives, messages and logs are all kept elsewhere. */}}
{{- define "fission.claim" -}}
{{- $logs := (include "fission.newerValues" . | fromYaml).logs -}}
{{- if not (and .Values.storage.s3.bucket .Values.queues.nats.secret (or $logs.influxdb.secret (not $logs.persistent))) -}}
{{ .Values.storage.volume.existingClaim | default "fission-archives" }}
{{- end -}}
{{- end }}

{{/* Those of a role's pod. */}}
{{- define "fission.podAnnotations" -}}
{{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
{{- if (include "fission.newerValues" . | fromYaml).metrics.annotations }}
{{- $annotations = merge $annotations (dict "prometheus.io/scrape" "true" "prometheus.io/port" "8881" "prometheus.io/path" "/metrics") }}
{{- end }}
{{- with $annotations }}{{ toYaml . }}{{ end }}
{{- end }}

{{- define "fission.commonFlags" -}}
{{- $log := (include "fission.newerValues" . | fromYaml).platformLog -}}
- --in-cluster
- --namespaces={{ join "," .Values.namespaces }}
- --internal-addr=:8881
- --token-file=/credentials/role-token
- --log-format={{ $log.format }}
- --log-level={{ $log.level }}
{{- end }}

{{- define "fission.probes" -}}
readinessProbe:
  httpGet: {path: /readyz, port: internal}
  periodSeconds: 1
  timeoutSeconds: 3
livenessProbe:
  httpGet: {path: /healthz, port: internal}
  timeoutSeconds: 5
  failureThreshold: 6
{{- end }}

{{- define "fission.registry" -}}
{{ trimSuffix "/" .Values.image.registry }}
{{- end }}

{{- define "fission.tag" -}}
{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "fission.image" -}}
{{ with include "fission.registry" . }}{{ . }}/{{ end }}fission-bundle:{{ include "fission.tag" . }}
{{- end }}
