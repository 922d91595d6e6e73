{{- $logger := (include "fission.newerValues" . | fromYaml).logger }}
{{- if $logger.enabled }}
{{- /* Otherwise its pods would be refused unseen, and an install would wait for them in vain. */}}
{{- $level := lookup "v1" "Namespace" "" .Release.Namespace | dig "metadata" "labels" "pod-security.kubernetes.io/enforce" "privileged" }}
{{- if ne $level "privileged" }}
{{- fail (printf "the logger reads each node's log files, which the %s level of Pod Security forbids; run: kubectl label --overwrite namespace %s pod-security.kubernetes.io/enforce=privileged, or do without functions' logs: --set logger.enabled=false" $level .Release.Namespace) }}
{{- end }}
# It has no token and no rights: the logger does not use the Kubernetes API.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: fission-logger
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fission.labels" . | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: logger
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fission.labels" . | nindent 4 }}
spec:
  # Never two on a node, since they would share its checkpoints. Lines wait in their files meanwhile.
  updateStrategy:
    rollingUpdate: {maxUnavailable: 25%, maxSurge: 0}
  selector:
    matchLabels: {{- include "fission.podsOfDeployment" "logger" | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "fission.podsOfDeployment" "logger" | nindent 8 }}
        fission.io/logger: "true"
      {{- with include "fission.podAnnotations" . }}
      annotations: {{- nindent 8 . }}
      {{- end }}
    spec:
      serviceAccountName: fission-logger
      enableServiceLinks: false
      securityContext:
        # Only root can read the files. With no capabilities, it can do no more than their owner.
        runAsUser: 0
        runAsGroup: 0
        seccompProfile: {type: RuntimeDefault}
        {{- with $logger.seLinuxType }}
        seLinuxOptions: {type: {{ quote . }}}
        {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      nodeSelector: {{- merge (dict "kubernetes.io/os" "linux") ($logger.nodeSelector | default dict) | toYaml | nindent 8 }}
      {{- range $key, $value := pick $logger "tolerations" "priorityClassName" }}
      {{- with $value }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - name: logger
          image: {{ include "fission.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- include "fission.commonFlags" . | nindent 12 }}
            - --logger
            - {{ print "--pod-log-dir=" $logger.podLogDir | quote }}
            - --data-dir=/data
            - --storage-url=http://storage.{{ .Release.Namespace }}.svc:8881
          env:
            - {name: GOMAXPROCS, value: "2"} # Go's memory would grow with the node's processors.
          ports:
            - {name: internal, containerPort: 8881}
          {{- include "fission.probes" . | nindent 10 }}
          {{- with $logger.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          {{- $paths := prepend ($logger.extraHostPaths | default list) $logger.podLogDir | uniq }}
          volumeMounts:
            - {name: credentials, mountPath: /credentials, readOnly: true}
            - {name: data, mountPath: /data}
            {{- range $i, $path := $paths }}
            - {name: logs-{{ $i }}, mountPath: {{ quote $path }}, readOnly: true}
            {{- end }}
      volumes:
        - name: credentials
          secret:
            secretName: fission-credentials
            items: [{key: role-token, path: role-token}]
        - name: data
          hostPath: {path: {{ print $logger.checkpointDir "/" .Release.Namespace | clean | quote }}, type: DirectoryOrCreate}
        {{- range $i, $path := $paths }}
        - name: logs-{{ $i }}
          hostPath: {path: {{ quote $path }}}
        {{- end }}
{{- end }}
