image:
  # Build the Dockerfile, and push it to where your cluster can pull from.
  repository: trtllm-operator
  # Empty: the chart's appVersion. May end in @sha256:DIGEST.
  tag: ""
  pullPolicy: IfNotPresent
# As in a pod: [{name: my-registry}]
imagePullSecrets: []

# One replica leads; the others stand by.
replicas: 2
leaderElection:
  # Can be turned off for a single replica.
  enabled: true
  # How long after the leader's last sign of life another replica takes over.
  leaseSeconds: 15

# Empty: all namespaces, with a ClusterRole. Otherwise these, which must exist, with a Role in each.
watchNamespaces: []

rbac:
  # Adds the three kinds to Kubernetes' view, edit and admin roles. This takes two ClusterRoles.
  aggregate: true

# The server behind the links to logs and wheels. It serves only SlurmClusters that set serveFiles.
files:
  enabled: true
  port: 8090
  # What links begin with. Empty: the Ingress's host, or else the Service's name.
  url: ""
  # Who may reach the Service through the API server, as kubectl trtllm does. They still need a link.
  proxyGroups: [system:authenticated]
  ingress:
    enabled: false
    host: ""
    className: ""
    # A Secret with the host's certificate. Without one, links begin with http.
    tlsSecretName: ""
    annotations: {}

log:
  # text or json
  format: text
  # debug, info, warn or error
  level: info

# Further flags, such as --slurm-timeout-seconds=120, and variables, such as JAVA_OPTS.
extraArgs: []
extraEnv: []

# As in a pod, such as a VPN client or a tunnel to the login node, and the volumes that it mounts.
extraContainers: []
extraVolumes: []
# For the operator's own container.
extraVolumeMounts: []

# The heap may grow to 60% of the memory limit.
resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 768Mi}

podAnnotations: {}
podLabels: {}
# On OpenShift, which assigns the ids, set both to null.
podSecurityContext:
  runAsUser: 65532
  runAsGroup: 65532
priorityClassName: ""
nodeSelector: {}
tolerations: []
# Empty: the replicas prefer different nodes.
affinity: {}

# These two need the Prometheus Operator. The labels are those that your Prometheus selects by.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap with the Grafana dashboard. Grafana's sidecar looks for this label.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

# A first SlurmCluster, created if it has a spec. It stays after an uninstall.
slurmCluster:
  name: default
  # Empty: the first of watchNamespaces, or else the release's namespace.
  namespace: ""
  spec: {}
  #  ssh: {host: login.example.org, user: alice, secretName: slurm-ssh}
  #  workDir: /shared/users/alice/trtllm-operator
