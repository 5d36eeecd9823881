#!/bin/bash
# The part of an installation that runs in the container, and its test.
# shellcheck disable=SC2153,SC2154
export TMPDIR=$TRTLLM_SCRATCH/tmp PIP_CACHE_DIR=$trtllm_downloads/pip PYTHONUNBUFFERED=1
[[ -z $trtllm_own_home ]] || export HOME=$TRTLLM_SCRATCH/home
# In a checkout, Python would import the sources and not the wheel.
mkdir -p -- "$TRTLLM_SCRATCH"/{home,test} && cd -- "$TRTLLM_SCRATCH/test" || exit
trtllm_wheel=$TRTLLM_WHEEL trtllm_partial=$TRTLLM_PARTIAL
trtllm_export "${trtllm_env[@]}"
unset TRTLLM_REGISTRY_USER TRTLLM_REGISTRY_PASSWORD

if [[ ! -d $trtllm_installation ]]; then
  trtllm_say "installing ${trtllm_wheel##*/}"
  python3 "$trtllm_directory/install_requirements.py" "$trtllm_wheel" "$trtllm_installs/requirements" \
    "$trtllm_partial" "${trtllm_options[@]}" </dev/null | tail -n 1 |
    python3 -I "$trtllm_directory/install_wheel.py" "$trtllm_wheel" "$trtllm_installation" "$trtllm_partial"
  case ${PIPESTATUS[*]} in
    '0 0 0') ;;
    '3 '*) trtllm_say "this node has no internet, so the requirements are left to a job on the transfer nodes" && exit 0 ;;
    *) exit 1 ;;
  esac
fi
((${#trtllm_test[@]})) || exit 0

trtllm_say "testing with ${trtllm_test[*]}"
(
  # Importing the package starts MPI, which aborts if it takes itself for a task of srun.
  unset "${!SLURM_@}" "${!PMI_@}" "${!PMIX_@}"
  trtllm_activate=$trtllm_installation/activate trtllm_export_withheld
  exec -- "${trtllm_test[@]}"
) </dev/null
trtllm_status=$?
trtllm_report testExitCode "$trtllm_status"
exit "$trtllm_status"
