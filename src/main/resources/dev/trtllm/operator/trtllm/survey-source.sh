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
echo "flags=$(grep -oE "[\"']--[A-Za-z0-9_-]+[\"']" "$script" | tr -d "\"'" | head -n 500 | tr '\n' ' ')"
sed -n "s/^__version__ *= *[\"']\([^\"']*\).*/version=\1/p" tensorrt_llm/version.py 2>/dev/null

# The archives that the link needs. A pointer is about 130 bytes, and would fail only hours later.
for file in cpp/tensorrt_llm/{*,kernels/*}/*-linux-gnu/*.{a,xz,so}; do
  if [[ -f $file && $(head -c 23 -- "$file" | tr -d '\0') == 'version https://git-lfs' ]]; then
    echo "lfsPointer=$PWD/$file"
    break
  fi
done

echo ---
head -c 65536 jenkins/current_image_tags.properties 2>/dev/null
