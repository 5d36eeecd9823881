#!/bin/bash
# Runs a script as one more step of a running job.
# shellcheck disable=SC2154
unset SLURM_CLUSTERS

# Without a terminal, nothing tells a command that its caller has gone. A pipe that has lost its
# reader counts as readable.
if [[ ! -t 0 ]]; then
  {
    while sleep 0.3 && kill -0 $$; do
      ! read -r -t 0 -u 3 || kill $$
    done
  } 3>&2 >/dev/null 2>&1 &
fi
exec srun "${trtllm_options[@]}" bash -c "$trtllm_step"
