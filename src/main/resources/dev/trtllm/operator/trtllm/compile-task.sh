#!/bin/bash
# The part of a compile that runs in the container.
# shellcheck disable=SC2154
cd -P -- "$TRTLLM_SOURCE" || exit

# A container's /tmp is memory. The build writes to the home directory, and empties a cache there.
export TMPDIR=$TRTLLM_SCRATCH/tmp TRTLLM_DG_CACHE_DIR=$TRTLLM_SCRATCH/deep-gemm PYTHONUNBUFFERED=1
if [[ -n $trtllm_own_home ]]; then
  export HOME=$TRTLLM_SCRATCH/home
  mkdir -p -- "$HOME"
fi
unset NINJA_STATUS

# With paths made relative, the cache serves other checkouts and other jobs' scratch directories.
trtllm_base=$PWD
if [[ -n $trtllm_build_on_scratch ]]; then
  trtllm_arguments+=(--build_root "$TRTLLM_SCRATCH/build")
  trtllm_base=/
else
  # CMake would keep any option that an earlier build set and this one leaves out.
  rm -f -- "$trtllm_build_directory/CMakeCache.txt"
fi
if [[ -n $trtllm_ccache ]]; then
  export CCACHE_DIR=$trtllm_ccache CCACHE_MAXSIZE=50G CCACHE_BASEDIR=$trtllm_base CCACHE_NOHASHDIR=1
  export CCACHE_COMPILERCHECK=content CCACHE_TEMPDIR=$TMPDIR CCACHE_STATSLOG=$TRTLLM_SCRATCH/ccache.log
fi
trtllm_export "${trtllm_env[@]}"
unset TRTLLM_REGISTRY_USER TRTLLM_REGISTRY_PASSWORD
if [[ -n $trtllm_ccache ]]; then
  if type -P ccache >/dev/null; then
    trtllm_arguments+=(--use_ccache)
  else
    trtllm_say "there is no ccache here, so this build does without"
  fi
fi

trtllm_arguments+=(-j "$TRTLLM_COMPILE_JOBS" --dist_dir "$trtllm_directory/dist")
trtllm_say "python3 scripts/build_wheel.py ${trtllm_arguments[*]}"
python3 scripts/build_wheel.py "${trtllm_arguments[@]}" </dev/null
trtllm_status=$?

if [[ -s ${CCACHE_STATSLOG-} ]]; then
  trtllm_report ccacheHits "$(grep -cxE '(direct|preprocessed)_cache_hit' "$CCACHE_STATSLOG")"
  trtllm_report ccacheMisses "$(grep -cx cache_miss "$CCACHE_STATSLOG")"
fi
((trtllm_status == 0)) || exit "$trtllm_status"
[[ -n $trtllm_wheel_wanted ]] || exit 0

trtllm_say "checking the wheel"
trtllm_found=$(python3 -I "$trtllm_directory/verify_wheel.py" "$trtllm_directory/dist") ||
  trtllm_fail WheelMissing "build_wheel.py exited with 0, but ${trtllm_found:-its wheel could not be checked}."
echo "$trtllm_found" >>"$trtllm_directory/outputs"
