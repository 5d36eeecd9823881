#!/bin/bash
# Prints a digest of the node's compilers and Python, for a build that has no image to stand for them.
# shellcheck disable=SC2154
trtllm_toolchain() {
  local versions
  [[ -z $trtllm_has_image ]] || return 0
  versions=$(
    exec 2>/dev/null </dev/null
    "${CXX:-c++}" --version
    "${CUDACXX:-nvcc}" --version
    python3 -I -VV
    python3 -E -c 'import importlib.metadata as m; print(m.version("torch"))'
  )
  sha256sum <<<"$versions" | cut -c 1-12
}
