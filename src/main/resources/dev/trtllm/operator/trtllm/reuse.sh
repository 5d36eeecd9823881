#!/bin/bash
# Gives this attempt its own name for an earlier wheel, and checks what it got. Reporting no wheel
# is no failure: the build then compiles.
# shellcheck disable=SC2154
own=$trtllm_directory/dist/${trtllm_wheel##*/}
mkdir -p -- "${own%/*}" && rm -f -- "$own" || exit
ln -- "$trtllm_wheel" "$own" 2>/dev/null || cp -- "$trtllm_wheel" "$own"
if [[ -f $own && $(sha256sum <"$own") == "$trtllm_sha256 "* ]]; then
  trtllm_report commit "$trtllm_commit"
  trtllm_report dirty "$trtllm_dirty"
  trtllm_report reusedFrom "$trtllm_builtBy"
  trtllm_report sha256 "$trtllm_sha256"
  trtllm_report sizeBytes "$(($(wc -c <"$own")))"
  trtllm_report wheel "$own"
else
  trtllm_say "$trtllm_wheel is gone or has changed"
  trtllm_report unusable "$trtllm_wheel"
  rm -f -- "$own" "$trtllm_index"
fi
