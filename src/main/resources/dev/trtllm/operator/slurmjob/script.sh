#!/bin/bash
# Becomes the user's script, so that signals for the batch script reach it.
# shellcheck disable=SC2154
trtllm_require_task "${trtllm_tasks[@]}"
trtllm_follow "${trtllm_follows[@]}"
trtllm_export "${trtllm_env[@]}"
# shellcheck source=/dev/null
[[ -z $trtllm_activate ]] || source "$trtllm_activate" || exit
trtllm_export_withheld
exec -- "${trtllm_command[@]}"
