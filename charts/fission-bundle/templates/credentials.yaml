{{- $given := .Values.credentials }}
{{- $login := include "fission.login" . | fromYaml }}
{{- range regexFindAll `\S+` ($given.adminToken | default "") -1 }}
{{- if has . (regexFindAll `\S+` ($given.roleToken | default "") -1) }}
{{- fail "credentials.adminToken and credentials.roleToken must differ, or every role would be an administrator" }}
{{- end }}
{{- end }}
{{- if and $login.password (not $login.enabled) }}
{{- fail "router.login.password has no effect without router.login.enabled" }}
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
  {{- if $login.enabled }}
  {{- $password := $login.password | default (get $kept "router-login" | b64dec | splitn ":" 2)._1 | default (randAlphaNum 32) }}
  router-login: {{ print $login.username ":" $password | b64enc | quote }}
  {{- end }}
{{- else if or $given.adminToken $given.roleToken $login.password }}
{{- fail "with credentials.create=false the credentials come from your own Secret fission-credentials; remove credentials.adminToken, credentials.roleToken and router.login.password" }}
{{- end }}
