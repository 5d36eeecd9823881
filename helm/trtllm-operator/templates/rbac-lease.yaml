{{- if .Values.leaderElection.enabled }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "trtllm-operator.metadata" (list . dict) | nindent 2 }}
rules:
  # RBAC cannot limit create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ include "trtllm-operator.name" . }}]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "trtllm-operator.metadata" (list . dict) | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "trtllm-operator.name" . }}
subjects:
  {{- include "trtllm-operator.subjects" . | nindent 2 }}
{{- end }}
