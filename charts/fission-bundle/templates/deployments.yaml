{{- $newer := include "fission.newerValues" . | fromYaml }}
{{- $login := include "fission.login" . | fromYaml }}
{{- range $name, $deployment := include "fission.deployments" . | fromYaml }}
{{- $size := get $.Values $deployment.values }}
{{- $apiserver := has "apiserver" $deployment.roles }}
{{- $router := has "router" $deployment.roles }}
{{- $poolmgr := has "poolmgr" $deployment.roles }}
{{- $buildermgr := has "buildermgr" $deployment.roles }}
{{- $storage := has "storage" $deployment.roles }}
{{- $triggers := without $deployment.roles "apiserver" "router" "poolmgr" "buildermgr" "storage" }}
{{- $queues := without $deployment.roles "poolmgr" "buildermgr" }}
{{- $nats := and $queues $.Values.queues.nats.secret }}
{{- $routers := printf "http://router-internal.%s.svc:8881" $.Release.Namespace }}
{{- $s3 := $.Values.storage.s3 }}
{{- $influxdbCA := and $storage $newer.logs.influxdb.privateCA $newer.logs.influxdb.secret }}
{{- $certificates := dict }}
{{- range $role := without (list (and $apiserver "apiserver") (and $router "router")) false }}
{{- with (get $.Values $role).tlsSecret }}
{{- $_ := set $certificates $role . }}
{{- end }}
{{- end }}
{{- /* The other roles have no second pod for callers to move to, and should hand over at once. */}}
{{- $delay := or $apiserver $router | ternary (int $.Values.shutdown.delaySeconds) 0 }}
{{- $timeout := int $.Values.shutdown.timeoutSeconds }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "fission.labels" $ | nindent 4 }}
spec:
  {{- if $storage }}
  # Never two at once, even on S3: one would prune what the other has just been asked to keep.
  replicas: 1
  strategy: {type: Recreate}
  {{- else }}
  replicas: {{ int $size.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  {{- end }}
  selector:
    matchLabels: {{- include "fission.podsOfDeployment" $name | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "fission.podsOfDeployment" $name | nindent 8 }}
        {{- range $deployment.roles }}
        fission.io/{{ . }}: "true"
        {{- end }}
      {{- with include "fission.podAnnotations" $ }}
      annotations: {{- nindent 8 . }}
      {{- end }}
    spec:
      serviceAccountName: {{ $deployment.account }}
      # A Service's variables, such as ROUTER_PORT, could be taken for settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add $delay $timeout 10 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        {{- if $storage }}
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        {{- end }}
        seccompProfile: {type: RuntimeDefault}
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $key, $value := pick $.Values "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "fission.podsOfDeployment" $name | nindent 14 }}
      containers:
        - name: {{ $name }}
          image: {{ include "fission.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args:
            {{- include "fission.commonFlags" $ | nindent 12 }}
            - --shutdown-timeout={{ $timeout }}s
            {{- with $delay }}
            - --shutdown-delay={{ . }}s
            {{- end }}
            {{- with ($.Values.limits).maxConnections }}
            - --max-connections={{ int . }}
            {{- end }}
            {{- with ($.Values.limits).clientTimeoutSeconds }}
            - --client-timeout={{ int . }}s
            {{- end }}
            {{- if $apiserver }}
            - --apiserver
            - --apiserver-addr=:8880
            - --admin-token-file=/credentials/admin-token
            {{- end }}
            {{- if and (or $apiserver $triggers) (not $router) }}
            - --router-url={{ $routers }}
            {{- end }}
            {{- range $triggers }}
            - --{{ . }}
            {{- end }}
            {{- if $queues }}
            - --max-topic-size={{ $.Values.queues.maxTopicSize }}
            - --max-queue-size={{ $.Values.queues.maxQueueSize }}
            - --max-queued-calls={{ int $.Values.queues.maxQueuedCalls }}
            {{- end }}
            {{- $natsFlags := dict "creds" "creds" "ca.crt" "ca" "tls.crt" "cert" "tls.key" "key" }}
            {{- range and $nats $.Values.queues.nats.files | default list }}
            - --nats-{{ get $natsFlags . }}-file=/nats/{{ . }}
            {{- end }}
            {{- if $router }}
            - --router
            - --router-addr=:8888
            - --router-service=router
            - --queue-depth={{ int $.Values.router.queueDepth }}
            {{- with ($.Values.limits).maxRequestSize }}
            - --max-request-size={{ . }}
            {{- end }}
            {{- if $login.enabled }}
            - --router-login-file=/credentials/router-login
            - --router-login-lifetime={{ int $login.lifetimeSeconds }}s
            {{- end }}
            {{- with $.Values.router.trustedProxies }}
            - {{ join "," . | print "--trusted-proxies=" | quote }}
            {{- end }}
            {{- end }}
            {{- range $role, $_ := $certificates }}
            - --{{ $role }}-cert-file=/tls/{{ $role }}/tls.crt
            - --{{ $role }}-key-file=/tls/{{ $role }}/tls.key
            {{- end }}
            {{- if $poolmgr }}
            - --poolmgr
            - --function-api-url={{ $routers }}
            {{- with $.Values.poolmgr.maxInstances }}
            - --max-instances={{ int . }}
            {{- end }}
            {{- if not $newer.logger.enabled }}
            - --no-logger
            {{- end }}
            {{- end }}
            {{- if $buildermgr }}
            - --buildermgr
            - --max-builds={{ int $.Values.buildermgr.maxBuilds }}
            - --build-timeout={{ int $.Values.buildermgr.buildTimeoutSeconds }}s
            {{- end }}
            {{- if not $storage }}
            - --storage-url=http://storage.{{ $.Release.Namespace }}.svc:8881
            {{- end }}
            {{- if or $poolmgr $buildermgr }}
            {{- with include "fission.registry" $ }}
            - --image-registry={{ . }}
            {{- end }}
            - --image-tag={{ include "fission.tag" $ }}
            - --image-pull-policy={{ $.Values.image.pullPolicy }}
            {{- with $.Values.image.pullSecrets }}
            - --image-pull-secrets={{ join "," . }}
            {{- end }}
            {{- end }}
            {{- if $storage }}
            - --storage
            - --data-dir=/data
            - --max-archive-size={{ $.Values.storage.maxArchiveSize }}
            - --archive-grace={{ int $.Values.storage.graceSeconds }}s
            - --download-timeout={{ int $.Values.storage.downloadTimeoutSeconds }}s
            - --log-retention={{ int $newer.logs.retentionHours }}h
            - --log-max-size={{ $newer.logs.maxSize }}
            {{- if $influxdbCA }}
            - --influxdb-ca-file=/influxdb/ca.crt
            {{- end }}
            {{- range $key, $value := pick $s3 "bucket" "endpoint" "region" "prefix" }}
            {{- with $value }}
            - {{ print "--s3-" $key "=" . | quote }}
            {{- end }}
            {{- end }}
            {{- end }}
          env:
            {{- if or $poolmgr $buildermgr }}
            - name: FETCHER_IMAGE
              value: {{ $.Values.fetcher.image | default (include "fission.image" $) | quote }}
            - name: FETCHER_IMAGE_PULL_POLICY
              value: {{ $.Values.fetcher.imagePullPolicy | default $.Values.image.pullPolicy }}
            {{- end }}
            {{- with $nats }}
            - name: FISSION_NATS_URL
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: url}
            {{- end }}
            {{- if $storage }}
            {{- range $key, $value := $.Values.storage.env }}
            - {name: {{ quote $key }}, value: {{ quote $value }}}
            {{- end }}
            {{- if $s3.bucket }}
            {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: {name: {{ quote $s3.credentialsSecret }}, key: {{ . }}}
            {{- end }}
            {{- end }}
            {{- with $secret := $newer.logs.influxdb.secret }}
            {{- range list "url" "username" "password" }}
            - name: INFLUXDB_{{ upper . }}
              valueFrom:
                secretKeyRef: {name: {{ quote $secret }}, key: {{ . }}, optional: {{ ne . "url" }}}
            {{- end }}
            {{- end }}
            {{- end }}
            {{- range $key, $value := $newer.traces.env }}
            - {name: {{ quote $key }}, value: {{ quote $value }}}
            {{- end }}
            {{- with $newer.traces.headersSecret }}
            - name: OTEL_EXPORTER_OTLP_HEADERS
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: headers}
            {{- end }}
          ports:
            {{- if $apiserver }}
            - {name: api, containerPort: 8880}
            {{- end }}
            {{- if $router }}
            - {name: http, containerPort: 8888}
            {{- end }}
            - {name: internal, containerPort: 8881}
          {{- include "fission.probes" $ | nindent 10 }}
          {{- with $size.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: credentials, mountPath: /credentials, readOnly: true}
            {{- range $role, $_ := $certificates }}
            - {name: {{ $role }}-tls, mountPath: /tls/{{ $role }}, readOnly: true}
            {{- end }}
            {{- if $storage }}
            - {name: data, mountPath: /data}
            {{- end }}
            {{- if $nats }}
            - {name: nats, mountPath: /nats, readOnly: true}
            {{- end }}
            {{- if $influxdbCA }}
            - {name: influxdb, mountPath: /influxdb, readOnly: true}
            {{- end }}
      volumes:
        - name: credentials
          secret:
            secretName: fission-credentials
            items:
              - {key: role-token, path: role-token}
              {{- if $apiserver }}
              - {key: admin-token, path: admin-token}
              {{- end }}
              {{- if and $router $login.enabled }}
              - {key: router-login, path: router-login}
              {{- end }}
        {{- range $role, $secret := $certificates }}
        - name: {{ $role }}-tls
          secret: {secretName: {{ quote $secret }}}
        {{- end }}
        {{- if and $storage (include "fission.claim" $) }}
        - name: data
          persistentVolumeClaim:
            claimName: {{ include "fission.claim" $ | quote }}
        {{- else if $storage }}
        - name: data # Archives pass through it on their way to the bucket.
          emptyDir: {}
        {{- end }}
        {{- with $nats }}
        - name: nats
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- with $influxdbCA }}
        - name: influxdb
          secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}
        {{- end }}
---
# One pod at a time, even the only one: minAvailable would keep its node from being drained.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "fission.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "fission.podsOfDeployment" $name | nindent 6 }}
{{- end }}
