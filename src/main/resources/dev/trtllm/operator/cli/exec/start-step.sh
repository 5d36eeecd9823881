#!/bin/bash
# Runs a script as one more step of a running job.
# shellcheck disable=SC2154
unset SLURM_CLUSTERS

# Only an empty step tells Slurm's refusal from a failure of the command.
if [[ -n $trtllm_uneven_gpus ]] && ! trtllm_refusal=$(srun "${trtllm_options[@]}" true 2>&1 </dev/null); then
  echo "error: Slurm refused a step on this node ($trtllm_refusal). Slurm 22.05 can do so when a job's nodes have" \
    "different numbers of GPUs, as this one's do. Choose another with --node, or submit the job with --gpus-per-node." >&2
  exit 1
fi

# Without a terminal, nothing tells a command that its caller has gone. A pipe that has lost its
# reader counts as readable.
if [[ ! -t 0 ]]; then
  {
    while sleep 0.3 && kill -0 $$; do
      ! read -r -t 0 -u 3 || kill $$
    done
  } 3>&2 >/dev/null 2>&1 &
fi
exec srun "${trtllm_options[@]}" ${trtllm_pty:+--pty} bash -c "$trtllm_step"
