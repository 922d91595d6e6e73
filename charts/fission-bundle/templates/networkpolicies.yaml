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
    {{- range $role, $port := dict "router" "http" "poolmgr" "fetcher" }}
    - ports: [{port: {{ $port }}}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ quote $.Release.Namespace }}}
          podSelector:
            matchLabels: {{- include "fission.podsOfRole" $role | nindent 14 }}
    {{- end }}
{{- end }}
{{- end }}
