# Each evaluation starts as soon as its own training run has succeeded.
apiVersion: trtllm-operator.dev/v1alpha1
kind: SlurmJob
metadata:
  name: fit
spec:
  workingDir: /shared/users/alice/project
  array: {indices: "1-3"}
  command: [bash, -c, 'python3 train.py --rate "0.0$SLURM_ARRAY_TASK_ID"']
---
apiVersion: trtllm-operator.dev/v1alpha1
kind: SlurmJob
metadata:
  name: evaluate
spec:
  after: [{name: fit, when: SameIndex}]
  workingDir: /shared/users/alice/project
  array: {indices: "1-3"}
  command: [bash, -c, 'cat "results/0.0$SLURM_ARRAY_TASK_ID"']
