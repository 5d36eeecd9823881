#!/bin/bash
# Comes before cmake on build_wheel.py's PATH, as the one way to act between that script's stages
# without running it twice. Only the compile of the checkout itself is treated specially.
# shellcheck disable=SC2154
trtllm_own=$TRTLLM_SCRATCH/bin:
while [[ $PATH == *"$trtllm_own"* ]]; do PATH=${PATH/"$trtllm_own"/}; done
[[ ${1-} == --build && $(sed -n 's/^CMAKE_HOME_DIRECTORY:INTERNAL=//p' "${2-}/CMakeCache.txt" 2>/dev/null) -ef $TRTLLM_SOURCE/cpp ]] ||
  exec cmake "$@"

trtllm_check_architectures "$2"
: >"$TRTLLM_SCRATCH/tmp/checked"
if [[ -n $trtllm_preparing ]]; then
  trtllm_say "this checkout has no --configure-only, so it is stopped here; the traceback below is no fault"
  exit 1
fi
cmake "$@" || exit
# Only now, so that a compile that fails leaves an editable install working.
if [[ -n $trtllm_wheel_wanted ]]; then
  cd -- "$TRTLLM_SOURCE" && trtllm_remove_generated
fi
