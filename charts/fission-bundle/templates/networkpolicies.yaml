{{- if .Values.networkPolicies.install }}
# Routes are public, and the API has its token. The kubelet's probes pass whatever a policy says.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fission-platform
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fission.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: fission-bundle}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: http}, {port: api}]
    - ports: [{port: internal}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: fission-bundle}
        {{- with (include "fission.newerValues" . | fromYaml).metrics.scraperNamespaces }}
        # Prometheus. Only the metrics and the probes answer there without a token.
        - namespaceSelector:
            matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}]
        {{- end }}
---
# Function and builder pods get their code there, each with a link that is good for one archive.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fission-storage
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fission.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "fission.podsOfRole" "storage" | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: internal}]
      from:
        - namespaceSelector:
            matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: {{ toJson .Values.namespaces }}}]
          podSelector:
            matchExpressions: [{key: app.kubernetes.io/managed-by, operator: In, values: [fission-bundle, fission-buildermgr]}]
---
# Functions publish and call each other there, each with a token that is good for its namespace.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fission-function-api
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fission.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "fission.podsOfRole" "router" | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: internal}]
      from:
        - namespaceSelector:
            matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: {{ toJson .Values.namespaces }}}]
          podSelector:
            matchLabels: {app.kubernetes.io/managed-by: fission-bundle}
{{- range .Values.namespaces }}
---
# Whoever can reach a warm runtime can load code into it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fission-functions
  namespace: {{ quote . }}
  labels: {{- include "fission.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/managed-by: fission-bundle}
  policyTypes: [Ingress]
  ingress:
    # A router that is out of touch with the pool manager asks the fetcher which pod it has reached.
    - ports: [{port: 8888}, {port: fetcher}]
      from: {{- include "fission.peer" (list $ "router") | nindent 8 }}
    - ports: [{port: fetcher}]
      from: {{- include "fission.peer" (list $ "poolmgr") | nindent 8 }}
---
# Whoever can reach a builder can run a command in it. Only its sidecar may, from inside the pod.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fission-builders
  namespace: {{ quote . }}
  labels: {{- include "fission.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/managed-by: fission-buildermgr}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: fetcher}]
      from: {{- include "fission.peer" (list $ "buildermgr") | nindent 8 }}
---
# A container function has no environment, and may listen on any port.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fission-container-functions
  namespace: {{ quote . }}
  labels: {{- include "fission.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/managed-by: fission-bundle}
    matchExpressions: [{key: environmentName, operator: DoesNotExist}]
  policyTypes: [Ingress]
  ingress:
    - from: {{- include "fission.peer" (list $ "router") | nindent 8 }}
{{- end }}
{{- end }}
