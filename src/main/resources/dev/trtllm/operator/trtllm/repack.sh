#!/bin/bash
# Makes the wheel without a compiler, if an earlier one has the right binaries. Reporting no wheel is
# no failure: the build then compiles.
# shellcheck disable=SC2154
: >"$trtllm_directory/outputs"
trtllm_make_scratch
trtllm_require_changes

dist=$trtllm_directory/dist
rm -rf -- "$dist" && mkdir -- "$dist" || exit
if [[ -n $trtllm_compile_reason ]]; then
  found=compileReason=$trtllm_compile_reason
elif ! type -P python3 >/dev/null; then
  found="compileReason=$SLURMD_NODENAME has no python3 to repack a wheel with"
elif ! found=$(python3 -BEs "$trtllm_directory/repack.py" "$trtllm_donors" "$trtllm_source" "$trtllm_changes" "$dist" "$(trtllm_toolchain)"); then
  rm -rf -- "$dist"
  found="compileReason=repacking failed, as the log of job $SLURM_JOB_ID shows"
fi
echo "$found" >>"$trtllm_directory/outputs" || exit
if [[ $found == compileReason=* ]]; then
  trtllm_say "the build must compile, because ${found#*=}"
else
  trtllm_report commit "$trtllm_commit"
  trtllm_report dirty "$trtllm_dirty"
  trtllm_say "packed the wheel around the binaries of $(sed -n 's/^binariesFrom=//p' <<<"$found")"
fi
