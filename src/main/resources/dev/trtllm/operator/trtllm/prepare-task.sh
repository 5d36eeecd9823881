#!/bin/bash
# The part of Prepare that runs in the container: build_wheel.py up to the compile, and then the
# downloads that it would make later.
# shellcheck disable=SC2154
trtllm_set_up
# First, since build_wheel.py may add to the image's Python. If this fails, the wheel's own list is used later.
if [[ -n $trtllm_will_install ]]; then
  trtllm_requirements=$(python3 "$trtllm_directory/install_requirements.py" requirements.txt \
    "$trtllm_installs/requirements" "$TRTLLM_PARTIAL" "${trtllm_options[@]}" </dev/null) &&
    trtllm_report preparedRequirements "${trtllm_requirements##*$'\n'}"
fi
python3 -I "$trtllm_directory/download_wheels.py" list >"$TRTLLM_SCRATCH/tmp/installed" || exit

if grep -qe "[\"']--configure-only[\"']" scripts/build_wheel.py; then
  trtllm_build_wheel --configure-only
  ((trtllm_status == 0)) || exit "$trtllm_status"
  trtllm_check_architectures "$trtllm_build_directory"
else
  trtllm_build_wheel
  ((trtllm_status == 0)) || [[ -e $TRTLLM_SCRATCH/tmp/checked ]] || exit "$trtllm_status"
fi
# Others may edit a checkout that is built in place while the compile waits in the queue.
[[ -z $trtllm_in_place ]] || trtllm_configure_inputs >"$TRTLLM_SCRATCH/configured"

trtllm_say "downloading the Python packages that the compile installs"
python3 -I "$trtllm_directory/download_wheels.py" download "$TRTLLM_SCRATCH/tmp/installed" \
  "$trtllm_build_directory" "$TRTLLM_SCRATCH/wheels" </dev/null || exit
rm -rf -- "$TRTLLM_SCRATCH/ccache.log" "$TRTLLM_SCRATCH"/tmp/*
