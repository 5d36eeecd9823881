# First check the login node's host key, and store it with your own key:
#   kubectl create secret generic slurm-ssh \
#     --from-file=ssh-privatekey=$HOME/.ssh/id_ed25519 \
#     --from-literal=known_hosts="$(ssh-keygen -F login.example.org)"
apiVersion: trtllm-operator.dev/v1alpha1
kind: SlurmCluster
metadata:
  name: default
spec:
  ssh:
    host: login.example.org
    port: 22
    user: alice
    secretName: slurm-ssh
  workDir: /shared/users/alice/trtllm-operator
  defaults:
    slurm: {partition: batch, account: research}
  transfer: {partition: cpu_datamover}
  # For a team, as docs/team.md explains:
  # serveFiles: true
  # retention: {finishedRuns: 30d, unusedImages: 60d}
