apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "trtllm-operator.metadata" (list . dict) | nindent 2 }}
{{- $kind := ternary "ClusterRole" "Role" (empty .Values.watchNamespaces) }}
{{- range $namespace := .Values.watchNamespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ include "trtllm-operator.qualifiedName" $ }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "trtllm-operator.labels" $ | nindent 4 }}
rules:
  # patch is for the finalizer and the run's id.
  - apiGroups: [trtllm-operator.dev]
    resources: [slurmclusters, trtllmbuilds, slurmjobs]
    verbs: [list, watch, patch]
  - apiGroups: [trtllm-operator.dev]
    resources: [slurmclusters/status, trtllmbuilds/status, slurmjobs/status]
    verbs: [update]
  # For ttlSecondsAfterFinished.
  - apiGroups: [trtllm-operator.dev]
    resources: [trtllmbuilds, slurmjobs]
    verbs: [delete]
  # By name only: Secrets are never listed or watched.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ include "trtllm-operator.qualifiedName" $ }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "trtllm-operator.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ include "trtllm-operator.qualifiedName" $ }}
subjects:
  {{- include "trtllm-operator.subjects" $ | nindent 2 }}
{{- end }}
