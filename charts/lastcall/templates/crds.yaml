{{- /*
A template, because Helm never upgrades what is in crds/. Kept on uninstall: a NodeDisruption under way has a finalizer
that would hold the CRD's deletion for ever, and it is the only record of what `lastcall release` must undo.
*/ -}}
{{- if .Values.crds.install }}
{{- range .Files.Get "files/crds.yaml" | replace "\r\n" "\n" | splitList "\n---\n" }}
{{- $crd := fromYaml . }}
{{- $found := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- $notes := dig "metadata" "annotations" dict $found }}
{{- $owner := printf "%s/%s" (get $notes "meta.helm.sh/release-namespace") (get $notes "meta.helm.sh/release-name") }}
{{- if or (not $found) (eq $owner (printf "%s/%s" $.Release.Namespace $.Release.Name)) }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false,Prune=false") }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end }}
