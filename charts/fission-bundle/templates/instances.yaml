{{- range .Values.namespaces }}
---
# It owns the namespace's function and builder pods, so that they go when the release does.
apiVersion: v1
kind: ConfigMap
metadata:
  name: fission-instances
  namespace: {{ quote . }}
  labels: {{- include "fission.labels" $ | nindent 4 }}
{{- end }}
