{{- define "lastcall.name" -}}
{{- $name := ternary .Release.Name (printf "%s-lastcall" .Release.Name) (contains "lastcall" .Release.Name) -}}
{{- $name | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "lastcall.selectorLabels" -}}
app.kubernetes.io/name: lastcall
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "lastcall.labels" -}}
{{ include "lastcall.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* The metadata of a namespaced object. It ends in the labels, so that more can follow. */}}
{{- define "lastcall.metadata" -}}
name: {{ include "lastcall.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "lastcall.labels" . | nindent 2 }}
{{- end -}}

{{- define "lastcall.serviceAccountName" -}}
{{- .Values.serviceAccount.name | default (include "lastcall.name" .) -}}
{{- end -}}

{{- define "lastcall.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ include "lastcall.serviceAccountName" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end -}}

{{- define "lastcall.image" -}}
{{- with .Values.image -}}
{{- .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end -}}
{{- end -}}
{{- end -}}

{{- define "lastcall.affinity" -}}
podAntiAffinity:
  requiredDuringSchedulingIgnoredDuringExecution:
    - topologyKey: kubernetes.io/hostname
      labelSelector:
        matchLabels:
          {{- include "lastcall.selectorLabels" . | nindent 10 }}
{{- end -}}
