#!/bin/bash
# Runs the task's script on every task, and sets trtllm_status. Arguments: further options for srun.
# shellcheck disable=SC2154
trtllm_launch() {
  # An image's own value would make enroot look for a GPU driver on a node that has none.
  [[ -n ${SLURM_JOB_GPUS-}${SLURM_GPUS_ON_NODE-}${CUDA_VISIBLE_DEVICES-} ]] ||
    export NVIDIA_VISIBLE_DEVICES=void
  # By name, because srun itself may need what the tasks must not have. It reads these two as orders.
  local exported=ALL
  [[ -z $trtllm_srun_filters ]] || exported=$(trtllm_container_variables | grep -vixE 'all|none' | paste -sd ,)
  # srun in 22.05 does not inherit the CPUs per task.
  trtllm_supervise srun --export="$exported" --kill-on-bad-exit=1 \
    ${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"} "$@" \
    "${trtllm_srun_flags[@]//\{scratch\}/${TRTLLM_SCRATCH-}}" \
    "${trtllm_prefix[@]//\{scratch\}/${TRTLLM_SCRATCH-}}" "$trtllm_directory/$trtllm_task"
}
