{{- if not .Values.dryRun }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "lastcall.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # A replica that crashes must not hold its node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "lastcall.selectorLabels" . | nindent 6 }}
{{- end }}
