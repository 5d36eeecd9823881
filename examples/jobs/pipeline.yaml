# A cheap gate decides whether the sweep is worth its GPUs. The order here does not matter.
apiVersion: trtllm-operator.dev/v1alpha1
kind: SlurmJob
metadata:
  name: report
spec:
  after: [{name: full-sweep}]
  workingDir: /shared/users/alice/project
  command: [bash, -c, "sort results/* > report.txt"]
---
apiVersion: trtllm-operator.dev/v1alpha1
kind: SlurmJob
metadata:
  name: no-go
spec:
  after: [{name: gate, when: Failed}]
  workingDir: /shared/users/alice/project
  command: [bash, -c, "echo 'The gate failed.' > report.txt"]
---
apiVersion: trtllm-operator.dev/v1alpha1
kind: SlurmJob
metadata:
  name: full-sweep
spec:
  after: [{name: gate}]
  workingDir: /shared/users/alice/project
  array: {indices: "1-3"}
  slurm: {gpusPerNode: 1}
  command: [bash, -c, 'python3 train.py --rate "0.0$SLURM_ARRAY_TASK_ID"']
---
apiVersion: trtllm-operator.dev/v1alpha1
kind: SlurmJob
metadata:
  name: gate
spec:
  workingDir: /shared/users/alice/project
  command: [python3, train.py, --rate, "0.1", --max-loss, "0.5"]
