{{- $monitor := (include "fission.newerValues" . | fromYaml).metrics.podMonitor }}
{{- if $monitor.install }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: fission
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fission.labels" . | fromYaml | merge (deepCopy ($monitor.labels | default dict)) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: fission-bundle}
  podMetricsEndpoints:
    - {port: internal, path: /metrics}
{{- end }}
