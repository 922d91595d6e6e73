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

{{/* Selects the pods of the Deployment given. */}}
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

{{/* The claim of the storage role. It needs none if both its archives and its messages are kept elsewhere. */}}
{{- define "fission.claim" -}}
{{- if not (and .Values.storage.s3.bucket .Values.queues.nats.secret) -}}
{{ .Values.storage.volume.existingClaim | default "fission-archives" }}
{{- end -}}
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
