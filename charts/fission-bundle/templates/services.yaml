{{- range $role, $port := dict "router" "http" "apiserver" "api" }}
{{- $service := (get $.Values $role).service }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $role }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "fission.labels" $ | nindent 4 }}
  {{- with $service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $service.type }}
  selector: {{- include "fission.podsOfRole" $role | nindent 4 }}
  ports:
    {{- if (get $.Values $role).tlsSecret }}
    - {name: {{ $port }}, port: 443, targetPort: {{ $port }}, appProtocol: https} # Ingresses refer to it by that name.
    {{- else }}
    - {name: {{ $port }}, port: 80, targetPort: {{ $port }}}
    {{- end }}
{{- end }}
---
# For calls by a function's name, from triggers and from functions, which the public Service must not carry.
apiVersion: v1
kind: Service
metadata:
  name: router-internal
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fission.labels" . | nindent 4 }}
spec:
  selector: {{- include "fission.podsOfRole" "router" | nindent 4 }}
  ports:
    - {name: internal, port: 8881, targetPort: internal}
---
# For the other roles, their messages included, and for the links from which pods get their code.
apiVersion: v1
kind: Service
metadata:
  name: storage
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fission.labels" . | nindent 4 }}
spec:
  selector: {{- include "fission.podsOfRole" "storage" | nindent 4 }}
  ports:
    - {name: internal, port: 8881, targetPort: internal}
