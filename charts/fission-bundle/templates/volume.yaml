{{- $volume := .Values.storage.volume }}
{{- $s3 := .Values.storage.s3 }}
{{- $influxdb := (include "fission.newerValues" . | fromYaml).logs.influxdb }}
{{- if and $s3.bucket (not (and $s3.endpoint $s3.credentialsSecret)) }}
{{- fail "storage.s3.bucket needs storage.s3.endpoint and storage.s3.credentialsSecret" }}
{{- else if and (not $s3.bucket) (or $s3.endpoint $s3.region $s3.prefix $s3.credentialsSecret) }}
{{- fail "the settings under storage.s3 have no effect without storage.s3.bucket" }}
{{- else if and .Values.queues.nats.files (not .Values.queues.nats.secret) }}
{{- fail "queues.nats.files has no effect without queues.nats.secret" }}
{{- else if and $influxdb.privateCA (not $influxdb.secret) }}
{{- fail "logs.influxdb.privateCA has no effect without logs.influxdb.secret" }}
{{- end }}
{{- if and (include "fission.claim" .) (not $volume.existingClaim) }}
# Packages and triggers outlast an uninstall, so their archives, messages and logs must too. A new install takes the claim over.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: fission-archives
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fission.labels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with $volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote $volume.size }}}
{{- end }}
