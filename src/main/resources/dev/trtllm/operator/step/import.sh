#!/bin/bash
# Imports under a temporary name, checks the file, and only then gives it its real name.
# shellcheck disable=SC2154,SC2034

trtllm_images=${trtllm_file%/*}
# The name by which trtllm_sweep_imports knows what a killed import has left.
trtllm_own=trtllm-import-$SLURM_JOB_ID-$SLURM_CLUSTER_NAME
trtllm_partial=$trtllm_images/.$trtllm_own.${trtllm_file##*.} trtllm_unpacked=''

# The shared storage comes first, in case Slurm does not wait for the rest.
trtllm_clean_up() {
  trap '' TERM
  rm -f -- "$trtllm_partial"
  wait
  trtllm_remove "$trtllm_partial" "$TRTLLM_SCRATCH" "$trtllm_unpacked"
}

# Of a node's memory mksquashfs takes a quarter, and of its processors all, whatever the job has.
trtllm_measure_share() {
  local megabytes
  trtllm_cpus=${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}
  megabytes=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * trtllm_cpus))}
  ((megabytes > 0)) || megabytes=$((${SLURM_MEM_PER_GPU:-0} * ${SLURM_GPUS_ON_NODE:-0}))
  trtllm_squash_megabytes=$(awk '/^MemTotal:/ { print int($2 / 4096) }' /proc/meminfo)
  ((megabytes == 0 || megabytes / 2 > trtllm_squash_megabytes)) ||
    trtllm_squash_megabytes=$((megabytes > 128 ? megabytes / 2 : 64))
}

trtllm_make_file() {
  local root=${trtllm_unpack_root:-${TMPDIR:-/tmp}} log=$TRTLLM_SCRATCH/import.log status line fault
  trtllm_sweep_imports "$root"
  mkdir -p -- "$root" && trtllm_unpacked=$(mktemp -d -p "$root" "$trtllm_own.XXXXXX") || exit
  find "$trtllm_images" -maxdepth 1 -name '.partial-*' -mtime +2 -delete

  # In the background, so that a signal is heard at once. tee ends with the last process that writes.
  set -o pipefail
  TMPDIR=$trtllm_unpacked trtllm_import "$trtllm_partial" 2>&1 | (trap '' TERM && exec tee "$log") &
  wait $!
  status=$?
  # When a registry that asks for a password refuses it, enroot stops here without a word.
  if ((status == 1)) && [[ $(tail -n 1 "$log") =~ ^.INFO.\ (Authenticating\ with|Using\ credentials) ]]; then
    trtllm_fail ImageAuthFailed "$trtllm_registry asks for a password, and enroot had none that opens $trtllm_repository."
  fi
  ((status == 0)) || exit "$status"
  # Both runtimes only warn of this, and the image would fail hours later.
  if line=$(grep -m 1 -E "architecture doesn't match|does not match build arch" "$log"); then
    trtllm_fail UnsupportedArchitecture "The image is for another CPU: ${line##*: }."
  fi
  [[ -e $trtllm_partial ]] || trtllm_fail ImageCorrupt "The import left no file."
  fault=$(trtllm_image_fault "$trtllm_partial" any)
  [[ -z $fault ]] || trtllm_fail ImageCorrupt "The imported file $fault."
  mv -f -- "$trtllm_partial" "$trtllm_file" || exit
}

: >"$trtllm_directory/outputs"
trtllm_find_scratch
trtllm_sweep_imports "${TRTLLM_SCRATCH%/*}" "$trtllm_shared_scratch" "$trtllm_images" "${TMPDIR:-/tmp}"
TRTLLM_SCRATCH=${TRTLLM_SCRATCH%/*}/$trtllm_own.scratch
trap trtllm_clean_up EXIT
trap 'trap "" TERM; exit 143' TERM
mkdir -p -- "$TRTLLM_SCRATCH/tmp" "$trtllm_images" || trtllm_fail DiskFull "Cannot create $TRTLLM_SCRATCH."
# Unpacking layers needs overlays and device files, which shared storage seldom allows.
[[ $TRTLLM_SCRATCH == "$trtllm_shared_scratch"/* ]] || export TMPDIR=$TRTLLM_SCRATCH/tmp
# The login session's, which compute nodes do not have.
[[ -z ${XDG_RUNTIME_DIR-} || -w $XDG_RUNTIME_DIR ]] || export XDG_RUNTIME_DIR=$TRTLLM_SCRATCH/tmp
trtllm_export "${trtllm_env[@]}"
export -n TRTLLM_REGISTRY_USER TRTLLM_REGISTRY_PASSWORD
trtllm_measure_share
trtllm_configure || exit

# Another run may have imported it while this job waited.
[[ -e $trtllm_file && $(date -r "$trtllm_file" +%s) != "$trtllm_stamp" ]] || trtllm_make_file
trtllm_report stamp "$(date -r "$trtllm_file" +%s)"
