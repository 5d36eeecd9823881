# Runs one torchrun on each of two nodes. They find each other through the environment.
apiVersion: trtllm-operator.dev/v1alpha1
kind: SlurmJob
metadata:
  name: torchrun
spec:
  workingDir: /shared/users/alice/project
  command: [torchrun, train.py, --rate, "0.01"]
  slurm: {nodes: 2, tasksPerNode: 1, gpusPerNode: 2}
