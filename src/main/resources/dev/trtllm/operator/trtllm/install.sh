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

# This same job may have applied the patch.
trtllm_changes=${trtllm_changes:-$(sed -n 's/^changes=//p' "$trtllm_directory/outputs")}
trtllm_make_scratch
trtllm_make_partial

# For later jobs, which run its tests. The packages' sources would hide the wheel.
copy_source() {
  mkdir -- "$TRTLLM_PARTIAL/source" || return
  [[ -z $trtllm_commit || -d $trtllm_installation/source ]] ||
    trtllm_copy_source "$trtllm_source" "$trtllm_changes" "$TRTLLM_PARTIAL/source" tensorrt_llm triton_kernels cpp 3rdparty .git
}

# Meanwhile, since a large image is slow to start.
copy_source &
copying=$!
trtllm_launch --ntasks=1
wait "$copying" || trtllm_fail InstallFailed "The tests and examples in $trtllm_source could not be copied."
if [[ -d $trtllm_installation ]]; then
  [[ -d $trtllm_installation/source ]] || mv -T -- "$TRTLLM_PARTIAL/source" "$trtllm_installation/source" || exit
  trtllm_save_docker_image
  trtllm_report installation "$trtllm_installation"
fi
exit "$trtllm_status"
