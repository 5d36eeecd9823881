#!/bin/bash
# Becomes the user's script, so that signals for the batch script reach it.
# shellcheck disable=SC2154
trtllm_require_task "${trtllm_tasks[@]}"
trtllm_follow "${trtllm_follows[@]}"
# Slurm's own copy of a script can be run again as $0.
[[ -x $trtllm_directory/script ]] || chmod u+x -- "$trtllm_directory/script" 2>/dev/null
export SLURM_TASK_PID=$$
unset "${trtllm_hidden[@]}"
[[ -z $trtllm_starts_torchrun ]] || export PET_MASTER_PORT=${PET_MASTER_PORT:-$(trtllm_free_port)}
trtllm_export "${trtllm_env[@]}"
trtllm_link_source
trtllm_export_withheld
exec -- "${trtllm_command[@]}"
