#!/bin/bash
# Arguments: workDir, an image file or nothing, the format that it must have, then mount sources.
work_dir=$1 image=$2 format=$3
shift 3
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
