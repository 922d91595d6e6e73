{{- range list "fission-poolmgr" "fission-buildermgr" "fission-kubewatcher" "fission-routes" }}
---
# The roles would create it, but then an uninstall would leave it held, and a new install would wait.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: {{ . }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "fission.labels" $ | nindent 4 }}
{{- end }}
