#!/bin/bash
# The part of a compile that runs in the container.
# shellcheck disable=SC2154
[[ -z $trtllm_prepared ]] || export PIP_NO_INDEX=1
trtllm_set_up

if [[ -z $trtllm_prepared ]]; then
  # CMake would keep any option that an earlier build set and this one leaves out.
  rm -f -- "$trtllm_build_directory/CMakeCache.txt"
else
  export PIP_FIND_LINKS="$TRTLLM_SCRATCH/wheels ${PIP_FIND_LINKS-}"
  if [[ -f $TRTLLM_SCRATCH/configured && $(<"$TRTLLM_SCRATCH/configured") != "$(trtllm_configure_inputs)" ]]; then
    trtllm_say "the checkout has changed since it was prepared, so it is configured again"
    trtllm_arguments+=("${trtllm_refresh_flags[@]}")
  fi
fi
trtllm_restore_generated
if [[ -n $trtllm_wheel_wanted ]]; then
  trtllm_remove_staging
  # On a disk that is mounted noexec, cmake.sh will not run.
  [[ -x $trtllm_cmake ]] || trtllm_remove_generated
fi

# shellcheck disable=SC2119
trtllm_build_wheel
trtllm_restore_generated

if [[ -s ${CCACHE_STATSLOG-} ]]; then
  trtllm_report ccacheHits "$(grep -cxE '(direct|preprocessed)_cache_hit' -- "$CCACHE_STATSLOG")"
  trtllm_report ccacheMisses "$(grep -cx cache_miss -- "$CCACHE_STATSLOG")"
fi
((trtllm_status == 0)) || exit "$trtllm_status"
[[ -e $TRTLLM_SCRATCH/tmp/checked ]] || trtllm_check_architectures "$trtllm_build_directory"
[[ -n $trtllm_wheel_wanted ]] || exit 0

trtllm_say "checking the wheel"
trtllm_found=$(python3 -I "$trtllm_directory/verify_wheel.py" "$trtllm_directory/dist")
case $? in
  0) echo "$trtllm_found" >>"$trtllm_directory/outputs" ;;
  3)
    trtllm_report hint "A build does not cross-compile. Remove what sets the wheel's platform from env, build.extraArgs or the checkout."
    trtllm_fail UnsupportedArchitecture "$trtllm_found"
    ;;
  *) trtllm_fail WheelMissing "build_wheel.py exited with 0, but ${trtllm_found:-its wheel could not be checked}." ;;
esac

if [[ -n $trtllm_donates ]]; then
  (
    trtllm_python=$(sed -n 's/^Python_EXECUTABLE:[A-Z]*=//p' "$trtllm_build_directory/CMakeCache.txt")
    [[ -z $trtllm_out_of_tree ]] || cd -- "$trtllm_root/package" || exit
    trtllm_export_withheld
    exec "${trtllm_python:-python3}" -W ignore "$trtllm_directory/read_setup.py" "$TRTLLM_SCRATCH/setup.json"
  ) </dev/null || trtllm_say "cannot tell what setup.py packs, so other builds will not reuse these binaries"
fi
