#!/bin/bash
# Makes the wheel, and then installs it in a new container, since a build changes the one that it ran in.
# shellcheck disable=SC2154
: >"$trtllm_directory/outputs"
# It would be that of an earlier start, whose wheel may have been another.
[[ ! -e $trtllm_installation ]] || rm -rf -- "$trtllm_installation" || exit
trtllm_supervise "$BASH" "$trtllm_directory/wheel.sh"
wheel=$(sed -n 's/^wheel=//p' "$trtllm_directory/outputs")
[[ $trtllm_status == 0 && -n $wheel && -z $trtllm_terminated ]] || exit "$trtllm_status"

trtllm_report wheelFinished yes
trtllm_supervise "$BASH" "$trtllm_directory/install.sh" "${wheel##*$'\n'}"
exit "$trtllm_status"
