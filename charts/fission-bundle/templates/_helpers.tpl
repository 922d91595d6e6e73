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
fission-bundle: {roles: [apiserver, router, poolmgr, buildermgr], values: single, account: fission-bundle}
{{- else -}}
apiserver: {roles: [apiserver], values: apiserver, account: fission-apiserver}
router: {roles: [router], values: router, account: fission-router}
poolmgr: {roles: [poolmgr], values: poolmgr, account: fission-poolmgr}
buildermgr: {roles: [buildermgr], values: buildermgr, account: fission-buildermgr}
{{- end }}
storage: {roles: [storage], values: storage, account: fission-storage}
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
