#!/bin/bash
# Arguments: workDir, an image file or nothing, the format that it must have, the file that records
# its use or nothing, then mount sources.
work_dir=$1 image=$2 format=$3 use=$4
shift 4
# The image's own time must stay, as builds that share a wheel compare it.
[[ -z $use ]] || { mkdir -p -- "${use%/*}" && touch -- "$use"; } 2>/dev/null
for mount; do
  ! trtllm_is_missing "$work_dir" "$mount" || echo "missingMount=$mount"
done

if [[ -z $image ]]; then
  :
elif [[ -e $image ]]; then
  modified=$(date -r "$image" +%s)
  echo "stamp=$modified"
  echo "ageSeconds=$(($(date +%s) > modified ? $(date +%s) - modified : 0))"
  echo "corrupt=$(trtllm_image_fault "$image" "$format")"
elif trtllm_is_missing "$work_dir" "$image"; then
  echo missing=yes
fi
