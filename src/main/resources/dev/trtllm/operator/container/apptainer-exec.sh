#!/bin/bash
# Apptainer may need the login's LD_LIBRARY_PATH to start, and keeps that one out of the container itself.
for trtllm_name in $(compgen -e); do
  [[ $trtllm_name == LD_LIBRARY_PATH ]] || ! trtllm_describes_login "$trtllm_name" || export -n "${trtllm_name?}"
done
while read -r trtllm_name; do
  export -fn -- "${trtllm_name?}"
done < <(compgen -A function)

# Asks for the GPU driver only in a job that has GPUs: elsewhere the node may have none.
exec apptainer exec ${SLURM_GPUS_ON_NODE:+--nv} "$@"
