{{- if and (gt (int .Values.replicas) 1) (not .Values.leaderElection.enabled) }}
{{- fail "More than one replica needs leader election: set replicas=1 or leaderElection.enabled=true." }}
{{- end }}
{{- $files := include "trtllm-operator.files" . | fromYaml }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "trtllm-operator.metadata" (list . dict) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if not .Values.leaderElection.enabled }}
  # The old pod goes first. Unlike Recreate, this can be applied to a Deployment that exists.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  {{- end }}
  selector:
    matchLabels:
      {{- include "trtllm-operator.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "trtllm-operator.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "trtllm-operator.name" . }}
      # A Service's variables could be taken for the operator's flags.
      enableServiceLinks: false
      securityContext:
        {{- $restricted := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
        {{- mergeOverwrite $restricted (.Values.podSecurityContext | default dict) | toYaml | nindent 8 }}
      containers:
        - name: operator
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --metrics-bind-address=:8080
            - --log-format={{ .Values.log.format }}
            - --log-level={{ .Values.log.level }}
            {{- if $files.enabled }}
            - --files-bind-address=:{{ $files.port }}
            - --files-url={{ include "trtllm-operator.filesUrl" . }}
            - --files-service={{ .Release.Namespace }}/{{ include "trtllm-operator.filesName" . }}
            {{- end }}
            {{- with .Values.watchNamespaces }}
            - --namespaces={{ join "," . }}
            {{- end }}
            {{- if .Values.leaderElection.enabled }}
            - --leader-elect
            - --lease-namespace={{ .Release.Namespace }}
            - --lease-name={{ include "trtllm-operator.name" . }}
            - --lease-seconds={{ .Values.leaderElection.leaseSeconds }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.extraEnv }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            {{- if $files.enabled }}
            - {name: files, containerPort: {{ $files.port }}}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          {{- with .Values.extraVolumeMounts }}
          volumeMounts:
            {{- toYaml . | nindent 12 }}
          {{- end }}
        {{- with .Values.extraContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.extraVolumes }}
      volumes:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      affinity:
        {{- if .Values.affinity }}
        {{- toYaml .Values.affinity | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "trtllm-operator.selector" . | nindent 20 }}
        {{- end }}
