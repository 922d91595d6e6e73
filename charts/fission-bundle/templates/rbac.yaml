{{- /* Nothing is granted cluster-wide. The rules are in _rules.tpl. */}}
{{- $served := include "fission.rules.served" . | fromYaml }}
{{- $platform := include "fission.rules.platform" . | fromYaml }}
{{- $grants := list (dict "namespace" .Release.Namespace "suffix" "-platform" "rules" $platform) }}
{{- range .Values.namespaces }}
{{- $grants = append $grants (dict "namespace" . "suffix" "" "rules" $served) }}
{{- end }}
{{- range $deployment := include "fission.deployments" . | fromYaml }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $deployment.account }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "fission.labels" $ | nindent 4 }}
{{- range $role := $deployment.roles }}
{{- range $grants }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fission-{{ $role }}{{ .suffix }}
  namespace: {{ quote .namespace }}
  labels: {{- include "fission.labels" $ | nindent 4 }}
rules: {{- get .rules $role | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fission-{{ $role }}{{ .suffix }}
  namespace: {{ quote .namespace }}
  labels: {{- include "fission.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: fission-{{ $role }}{{ .suffix }}
subjects:
  - kind: ServiceAccount
    name: {{ $deployment.account }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
{{- end }}
