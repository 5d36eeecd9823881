#!/bin/bash
# Reads a few small files of a checkout, and runs none of its code. Arguments: workDir, the checkout.
export LC_ALL=C
source=$2 script=$2/scripts/build_wheel.py
if [[ ! -d $source ]]; then
  ! trtllm_is_missing "$1" "$source" || echo "missing=$source"
  exit
fi
[[ -r $script ]] || { echo "missing=$script" && exit; }
[[ -w $source ]] || echo readOnly=yes
cd -P -- "$source" || exit
echo "real=$PWD"
# With builtins where they will do, as a thousand builds may be checked at once.
if [[ -r tensorrt_llm/version.py ]]; then
  IFS= read -r -d '' -n 65536 text <tensorrt_llm/version.py
  [[ ! $text =~ __version__\ *=\ *[\"\']([A-Za-z0-9_.-]+) ]] || echo "version=${BASH_REMATCH[1]}"
fi

# The archives that the link needs. A pointer is about 130 bytes, and would fail only hours later.
for file in cpp/tensorrt_llm/{*,kernels/*}/*-linux-gnu/*.{a,xz,so}; do
  if [[ -f $file && $(head -c 23 -- "$file" | tr -d '\0') == 'version https://git-lfs' ]]; then
    echo "lfsPointer=$PWD/$file"
    break
  fi
done

echo ---
if [[ -r jenkins/current_image_tags.properties ]]; then
  IFS= read -r -d '' -n 65536 text <jenkins/current_image_tags.properties
  echo "$text"
fi
exec grep -m 500 -oE "[\"']--[A-Za-z0-9_-]+[\"']" "$script"
