#!/bin/bash
# The part of an installation that runs outside the container.
# shellcheck disable=SC2154
export TRTLLM_WHEEL=${trtllm_wheel:-$1}
if [[ -n $trtllm_wheel ]]; then
  : >"$trtllm_directory/outputs"
  trtllm_say "starting on $SLURMD_NODENAME"
fi
if [[ $TRTLLM_WHEEL =~ _(x86_64|aarch64|ppc64le)\.whl$ && ${BASH_REMATCH[1]} != "$(uname -m)" ]]; then
  trtllm_fail UnsupportedArchitecture "The wheel is for ${BASH_REMATCH[1]}, but node $SLURMD_NODENAME is $(uname -m)."
fi
[[ -f $TRTLLM_WHEEL ]] || trtllm_fail InstallFailed "There is no $TRTLLM_WHEEL on $SLURMD_NODENAME."

trtllm_make_scratch
trtllm_make_partial
trtllm_launch --ntasks=1
((trtllm_status != 0)) || trtllm_save_docker_image
exit "$trtllm_status"
