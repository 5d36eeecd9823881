#!/bin/bash
# Reads a few small files of a checkout, and runs none of its code. Arguments: workDir, the checkout,
# and the directory of its changes or nothing.
export LC_ALL=C
source=$2 script=$2/scripts/build_wheel.py version=tensorrt_llm/version.py tags=jenkins/current_image_tags.properties
if [[ -n $3 ]]; then
  [[ -d $3/files ]] || { echo "$3/files is not there" >&2 && exit 75; }
  [[ ! -f $3/files/scripts/build_wheel.py ]] || script=$3/files/scripts/build_wheel.py
  [[ ! -f $3/files/$version ]] || version=$3/files/$version
  [[ ! -f $3/files/$tags ]] || tags=$3/files/$tags
fi
if [[ ! -d $source ]]; then
  ! trtllm_is_missing "$1" "$source" || echo "missing=$source"
  exit
fi
[[ -r $script ]] || { echo "missing=$script" && exit; }
[[ -w $source ]] || echo readOnly=yes
cd -P -- "$source" || exit
echo "real=$PWD"
# With builtins where they will do, as a thousand builds may be checked at once.
if [[ -r $version ]]; then
  IFS= read -r -d '' -n 65536 text <"$version"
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
if [[ -r $tags ]]; then
  IFS= read -r -d '' -n 65536 text <"$tags"
  echo "$text"
fi
exec grep -m 500 -oE "[\"']--[A-Za-z0-9_-]+[\"']" "$script"
