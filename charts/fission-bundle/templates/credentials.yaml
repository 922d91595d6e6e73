{{- $given := .Values.credentials }}
{{- if and $given.adminToken (eq (toString $given.adminToken) (toString $given.roleToken)) }}
{{- fail "credentials.adminToken and credentials.roleToken must differ, or every role would be an administrator" }}
{{- end }}
{{- if $given.create }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace "fission-credentials").data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: fission-credentials
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fission.labels" . | nindent 4 }}
data:
  {{- range $key, $token := dict "admin-token" $given.adminToken "role-token" $given.roleToken }}
  {{ $key }}: {{ $token | default (get $kept $key | b64dec) | default (randAlphaNum 32) | b64enc | quote }}
  {{- end }}
{{- else if or $given.adminToken $given.roleToken }}
{{- fail "with credentials.create=false the tokens come from your own Secret fission-credentials; remove credentials.adminToken and credentials.roleToken" }}
{{- end }}
