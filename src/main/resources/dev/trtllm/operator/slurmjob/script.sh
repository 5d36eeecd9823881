#!/bin/bash
# Becomes the user's script, so that signals for the batch script reach it.
# shellcheck disable=SC2154
trtllm_require_task "${trtllm_tasks[@]}"
trtllm_follow "${trtllm_follows[@]}"
trtllm_export "${trtllm_env[@]}"
trtllm_use_installation
trtllm_export_withheld
exec -- "${trtllm_command[@]}"
