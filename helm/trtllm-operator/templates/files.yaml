{{- $files := include "trtllm-operator.files" . | fromYaml }}
{{- $name := include "trtllm-operator.filesName" . }}
{{- define "trtllm-operator.filesMetadata" -}}
name: {{ include "trtllm-operator.filesName" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "trtllm-operator.labels" . | nindent 2 }}
{{- end }}
{{- if and $files.ingress.enabled (not (and $files.enabled $files.ingress.host)) }}
{{- fail "The Ingress needs files.enabled, and a files.ingress.host such as wheels.example.org." }}
{{- end }}
{{- if $files.enabled }}
apiVersion: v1
kind: Service
metadata:
  {{- include "trtllm-operator.filesMetadata" . | nindent 2 }}
spec:
  # Any replica answers: one that stands by passes the request on to the leader.
  selector:
    {{- include "trtllm-operator.selector" . | nindent 4 }}
  ports:
    - {name: files, port: {{ $files.port }}, targetPort: files}
{{- if $files.proxyGroups }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "trtllm-operator.filesMetadata" . | nindent 2 }}
rules:
  # This one port of this one Service, which answers nothing without a token.
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["{{ $name }}:files"]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "trtllm-operator.filesMetadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}
subjects:
  {{- range $files.proxyGroups }}
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: {{ quote . }}}
  {{- end }}
{{- end }}
{{- if $files.ingress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "trtllm-operator.filesMetadata" . | nindent 2 }}
  {{- with $files.ingress.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $files.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $files.ingress.tlsSecretName }}
  tls:
    - {hosts: [{{ quote $files.ingress.host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ quote $files.ingress.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ $name }}, port: {name: files}}
{{- end }}
{{- end }}
