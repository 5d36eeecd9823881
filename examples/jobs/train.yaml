# Runs an sbatch script unchanged. The slurm block wins over its #SBATCH lines.
apiVersion: trtllm-operator.dev/v1alpha1
kind: SlurmJob
metadata:
  name: train
spec:
  workingDir: /shared/users/alice/project
  slurm: {timeLimit: 2h}
  args: ["0.01"]
  script: |
    #!/bin/bash
    #SBATCH --job-name=train
    #SBATCH --gres=gpu:1
    #SBATCH -t 30
    #SBATCH --output=logs/%x-%j.out
    srun python3 train.py --rate "$1"
