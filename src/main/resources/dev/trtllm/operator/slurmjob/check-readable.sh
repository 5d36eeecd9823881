#!/bin/bash
# Names the files that cannot be read. Arguments: workDir, the files.
# With the storage away, every file would pass for missing.
[[ -d $1 ]] || exit 0
shift
echo ---
for file; do
  [[ -r $file ]] || echo "$file"
done
