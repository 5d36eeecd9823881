#!/bin/bash
# Goes before each file check, so that what could not be looked at does not pass for absent.
# Arguments: workDir, then the check's own.
export LC_ALL=C
[[ -d $1 ]] || { echo "$1 is not there" >&2 && exit 76; }
shift
for trtllm_path; do
  # A test is false whatever the error, whereas ls names it.
  [[ $trtllm_path != /* || -e $trtllm_path ]] || ls -dL -- "$trtllm_path" >/dev/null
done
