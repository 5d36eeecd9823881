{{- define "trtllm-operator.name" -}}
{{- if contains .Chart.Name .Release.Name -}}
{{ .Release.Name }}
{{- else -}}
{{ printf "%s-%s" .Release.Name .Chart.Name | trunc 53 | trimSuffix "-" }}
{{- end -}}
{{- end -}}

{{/* For what lies outside the release's namespace, where another release may have the same name. */}}
{{- define "trtllm-operator.qualifiedName" -}}
{{ include "trtllm-operator.name" . }}.{{ .Release.Namespace }}
{{- end -}}

{{- define "trtllm-operator.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "trtllm-operator.labels" -}}
{{ include "trtllm-operator.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* The metadata of an object in the release's namespace. Takes the root, and more labels. */}}
{{- define "trtllm-operator.metadata" -}}
{{- $root := index . 0 -}}
name: {{ include "trtllm-operator.name" $root }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "trtllm-operator.labels" $root | nindent 2 }}
  {{- with index . 1 }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}

{{- define "trtllm-operator.subjects" -}}
- kind: ServiceAccount
  name: {{ include "trtllm-operator.name" . }}
  namespace: {{ .Release.Namespace | quote }}
{{- end -}}

{{- define "trtllm-operator.clusterNamespace" -}}
{{ .Values.slurmCluster.namespace | default (first .Values.watchNamespaces) | default .Release.Namespace }}
{{- end -}}

{{/* The files values as YAML. An upgrade with --reuse-values brings none of this chart's defaults. */}}
{{- define "trtllm-operator.files" -}}
{{- $defaults := dict "enabled" true "port" 8090 "url" "" "proxyGroups" (list "system:authenticated") "ingress" dict -}}
{{- range $key, $value := .Values.files -}}
{{- $_ := set $defaults $key $value -}}
{{- end -}}
{{ toYaml $defaults }}
{{- end -}}

{{- define "trtllm-operator.filesName" -}}
{{ include "trtllm-operator.name" . }}-files
{{- end -}}

{{- define "trtllm-operator.filesUrl" -}}
{{- $files := include "trtllm-operator.files" . | fromYaml -}}
{{- if $files.url -}}
{{ $files.url }}
{{- else if $files.ingress.enabled -}}
{{ ternary "http" "https" (empty $files.ingress.tlsSecretName) }}://{{ $files.ingress.host }}
{{- else -}}
http://{{ include "trtllm-operator.filesName" . }}.{{ .Release.Namespace }}.svc:{{ $files.port }}
{{- end -}}
{{- end -}}
