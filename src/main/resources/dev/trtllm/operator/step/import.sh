#!/bin/bash
# Imports under a temporary name, checks the file, and only then gives it its real name.
# shellcheck disable=SC2154
trtllm_make_scratch
# Unpacking layers needs overlays and device files, which shared storage seldom allows.
[[ $TRTLLM_SCRATCH == "$trtllm_shared_scratch"/* ]] || export TMPDIR=$TRTLLM_SCRATCH/tmp
# The login session's, which compute nodes do not have.
[[ -z ${XDG_RUNTIME_DIR-} || -w $XDG_RUNTIME_DIR ]] || export XDG_RUNTIME_DIR=$TRTLLM_SCRATCH/tmp
trtllm_export "${trtllm_env[@]}"

# Another run may have imported it while this job waited.
if [[ ! -e $trtllm_file || $(date -r "$trtllm_file" +%s) == "$trtllm_stamp" ]]; then
  trtllm_partial=${trtllm_file%/*}/.partial-$SLURM_JOB_ID.${trtllm_file##*.}
  trap 'rm -f -- "$trtllm_partial"; trtllm_remove_scratch' EXIT
  mkdir -p -- "${trtllm_file%/*}" && rm -f -- "$trtllm_partial" || exit
  find "${trtllm_file%/*}" -maxdepth 1 -name '.partial-*' -mtime +2 -delete

  trtllm_import "$trtllm_partial" 2>&1 | tee "$TRTLLM_SCRATCH/import.log"
  trtllm_status=${PIPESTATUS[0]}
  ((trtllm_status == 0)) || exit "$trtllm_status"
  # Both runtimes only warn of this, and the image would fail hours later.
  if trtllm_line=$(grep -m 1 -E "architecture doesn't match|does not match build arch" "$TRTLLM_SCRATCH/import.log"); then
    trtllm_fail UnsupportedArchitecture "The image is for another CPU: ${trtllm_line##*: }."
  fi
  [[ -e $trtllm_partial ]] || trtllm_fail ImageCorrupt "The import left no file."
  trtllm_fault=$(trtllm_image_fault "$trtllm_partial" any)
  [[ -z $trtllm_fault ]] || trtllm_fail ImageCorrupt "The imported file $trtllm_fault."
  mv -f -- "$trtllm_partial" "$trtllm_file" || exit
fi
trtllm_report stamp "$(date -r "$trtllm_file" +%s)"
