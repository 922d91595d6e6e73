{{/*
The sections of values.yaml that an earlier chart lacked, with their defaults filled in, since
"helm upgrade --reuse-values" does not read the new file. Only logs.persistent differs from it: an
upgrade must not wait for a claim in a cluster that has done without one.
*/}}
{{- define "fission.newerValues" -}}
{{- $sections := dict
  "logger" (dict
    "enabled" true
    "resources" (dict "requests" (dict "cpu" "20m" "memory" "48Mi"))
    "podLogDir" "/var/log/pods"
    "checkpointDir" "/var/lib/fission-logger"
    "tolerations" (list (dict "operator" "Exists")))
  "logs" (dict "retentionHours" 168 "maxSize" "1Gi" "persistent" false "influxdb" dict)
  "platformLog" (dict "format" "text" "level" "info")
  "metrics" (dict "annotations" true "podMonitor" dict)
  "traces" dict
}}
{{- range $name, $section := $sections }}
{{- range $key, $value := get $.Values $name | default dict }}
{{- if not (kindIs "invalid" $value) }}
{{- $_ := set $section $key $value }}
{{- end }}
{{- end }}
{{- end }}
{{- toYaml $sections }}
{{- end }}

{{/* The same for router.login. */}}
{{- define "fission.login" -}}
{{ merge (deepCopy (.Values.router.login | default dict)) (dict "username" "admin" "lifetimeSeconds" 120) | toYaml }}
{{- end }}
