{{- /*
Helm never upgrades what is in crds/, so the definitions are templates. An uninstall keeps them,
since deleting one deletes every object of its kind. "make generate" writes the files.
*/ -}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $definition := $.Files.Get $path | fromYaml }}
{{- $_ := set $definition.metadata.annotations "helm.sh/resource-policy" "keep" }}
---
{{ toYaml $definition }}
{{- end }}
{{- end }}
