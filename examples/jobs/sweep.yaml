# Trains with six learning rates, two at a time. Edit maxRunning to change the pace.
apiVersion: trtllm-operator.dev/v1alpha1
kind: SlurmJob
metadata:
  name: sweep
spec:
  workingDir: /shared/users/alice/project
  array: {indices: "1-6", maxRunning: 2}
  slurm: {gpusPerNode: 1}
  script: |
    #!/bin/bash
    python3 train.py --rate "0.0$SLURM_ARRAY_TASK_ID"
