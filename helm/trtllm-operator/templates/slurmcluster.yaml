{{- with .Values.slurmCluster.spec }}
{{- $namespace := include "trtllm-operator.clusterNamespace" $ }}
{{- if and $.Values.watchNamespaces (not (has $namespace $.Values.watchNamespaces)) }}
{{- fail (printf "The operator would not see a SlurmCluster in %s: add that to watchNamespaces, or change slurmCluster.namespace." $namespace) }}
{{- end }}
apiVersion: trtllm-operator.dev/v1alpha1
kind: SlurmCluster
metadata:
  name: {{ $.Values.slurmCluster.name | quote }}
  namespace: {{ $namespace | quote }}
  labels:
    {{- include "trtllm-operator.labels" $ | nindent 4 }}
  annotations:
    # Its runs outlive the release, and no operator would be left to remove its finalizer.
    helm.sh/resource-policy: keep
spec:
  {{- toYaml . | nindent 2 }}
{{- end }}
