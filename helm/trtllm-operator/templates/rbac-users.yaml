{{- if .Values.rbac.aggregate }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "trtllm-operator.qualifiedName" . }}-view
  labels:
    {{- include "trtllm-operator.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [trtllm-operator.dev]
    resources: [slurmclusters, trtllmbuilds, slurmjobs]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "trtllm-operator.qualifiedName" . }}-edit
  labels:
    {{- include "trtllm-operator.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  # No status: it says which Slurm jobs are the operator's to cancel.
  - apiGroups: [trtllm-operator.dev]
    resources: [slurmclusters, trtllmbuilds, slurmjobs]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
{{- end }}
