#!/bin/bash
# Arguments: the record of which tag stands for a version, then that version's own image file or nothing.
[[ ! -e $2 ]] || echo imported=yes
if modified=$(date -r "$1" +%s 2>/dev/null); then
  echo "ageSeconds=$(($(date +%s) > modified ? $(date +%s) - modified : 0))"
  echo "tag=$(head -c 128 -- "$1" | head -n 1)"
fi
