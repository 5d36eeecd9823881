#!/bin/bash
# One task of a command, in its container if it has one.
# shellcheck disable=SC2154
export NODE_RANK=$SLURM_NODEID

# Becomes the command. The user's variables go no further, so they cannot steer the copy back.
trtllm_become_command() {
  trtllm_export "${trtllm_env[@]}"
  unset TRTLLM_REGISTRY_USER TRTLLM_REGISTRY_PASSWORD
  # torchrun reads its options from these. They follow env, where that has its own say.
  if ((SLURM_JOB_NUM_NODES > 1)); then
    export PET_NNODES=${PET_NNODES:-$SLURM_JOB_NUM_NODES} PET_NODE_RANK=${PET_NODE_RANK:-$NODE_RANK}
    export PET_MASTER_ADDR=${PET_MASTER_ADDR:-$MASTER_ADDR}
  fi
  export PET_MASTER_PORT=${PET_MASTER_PORT:-$MASTER_PORT}
  [[ -z ${SLURM_GPUS_ON_NODE-} ]] || export PET_NPROC_PER_NODE=${PET_NPROC_PER_NODE:-$SLURM_GPUS_ON_NODE}
  trtllm_link_source
  trtllm_export_withheld
  exec -- "${trtllm_command[@]}"
}

[[ -n $trtllm_staged ]] || trtllm_become_command

# The task copies back, because at the time limit no further step can start.
trtllm_origin=$PWD trtllm_copy=$TRTLLM_SCRATCH/$SLURMD_NODENAME
cd -- "$trtllm_copy" || exit
trtllm_supervise trtllm_become_command

trtllm_copy_back() {
  local IFS=
  exec 9>"$trtllm_copy.lock" && flock 9 2>/dev/null
  for trtllm_pattern in "${trtllm_outputs[@]}"; do
    # Unquoted so that it globs. With IFS empty it is not split, and nothing else is expanded.
    for trtllm_output in ./$trtllm_pattern; do
      [[ ! -e $trtllm_output ]] || cp -a --parents -- "$trtllm_output" "$trtllm_origin" ||
        ((trtllm_status)) || trtllm_status=1
    done
  done
}

[[ -n $trtllm_terminated ]] || trtllm_copy_back
if [[ -n $trtllm_terminated ]]; then
  # The first SIGTERM may have cut that copy short, and srun sends a second.
  trap '' TERM
  trtllm_copy_back
fi
if [[ -n $trtllm_terminated ]] && ((${SLURM_NTASKS:-1} == SLURM_JOB_NUM_NODES)); then
  cd / && rm -rf -- "$trtllm_copy" "$trtllm_copy.lock"
fi
exit "$trtllm_status"
