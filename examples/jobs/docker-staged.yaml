# Runs in an image that only one node has, in a copy of the project on that node's scratchDir.
apiVersion: trtllm-operator.dev/v1alpha1
kind: SlurmJob
metadata:
  name: docker-staged
spec:
  workingDir: /shared/users/alice/project
  stage: {outputs: [results]}
  container: {runtime: Docker, image: "localhost/node2-only:1", pullPolicy: Never}
  slurm: {nodeList: node2, gpusPerNode: 1}
  command: [python3, train.py, --rate, "0.01"]
