{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "trtllm-operator.metadata" (list . .Values.dashboard.labels) | nindent 2 }}
data:
  trtllm-operator.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
