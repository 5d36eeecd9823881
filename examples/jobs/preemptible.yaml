# train.py saves a checkpoint on USR1 or TERM, and goes on from it when Slurm starts it again.
apiVersion: trtllm-operator.dev/v1alpha1
kind: SlurmJob
metadata:
  name: preemptible
spec:
  workingDir: /shared/users/alice/project
  command: [python3, train.py, --rate, "0.01", --checkpoint, checkpoint, --until, enough]
  slurm:
    partition: preemptible
    gpusPerNode: 8
    requeue: true
    signal: USR1@120
