#!/bin/bash
# Functions for the scripts of all steps. Their own names begin with trtllm_, which spec.env cannot.
# shellcheck disable=SC2154

trtllm_say() {
  echo "trtllm-operator: $*"
}

trtllm_report() {
  printf '%s=%s\n' "$1" "$2" >>"$trtllm_directory/outputs"
}

# Ends the job with a failure reason and a sentence on what is wrong.
trtllm_fail() {
  trtllm_say "$2" >&2
  trtllm_report failure "$1"
  trtllm_report problem "$2"
  exit 1
}

# Exports the NAME=value arguments, then the secrets. No value is ever read as code.
trtllm_export() {
  local trtllm_name trtllm_value
  (($# == 0)) || export "${@?}"
  [[ -e $trtllm_directory/secrets ]] || return 0
  while IFS= read -r -d '' trtllm_name && IFS= read -r -d '' trtllm_value; do
    export "$trtllm_name=$trtllm_value"
  done <"$trtllm_directory/secrets"
}

# Sets TRTLLM_SCRATCH to a directory for this job: in scratchDir, or failing that in workDir.
trtllm_find_scratch() {
  local rest=$trtllm_scratch_dir root='' name
  while [[ $rest =~ ^([^$]*)[$]([A-Za-z_][A-Za-z0-9_]*)(.*)$ ]]; do
    name=${BASH_REMATCH[2]} root+=${BASH_REMATCH[1]} rest=${BASH_REMATCH[3]}
    [[ -n ${!name-} ]] || { root='' rest='' && break; }
    root+=${!name}
  done
  root+=$rest
  if [[ ! $root =~ ^/[A-Za-z0-9_.+@=/-]*$ ]] || ! mkdir -p -- "$root" || [[ ! -w $root ]]; then
    [[ -z $trtllm_scratch_dir ]] ||
      trtllm_say "scratchDir $trtllm_scratch_dir is not usable here; using $trtllm_shared_scratch"
    root=$trtllm_shared_scratch
  fi
  export TRTLLM_SCRATCH=${root%/}/trtllm-$SLURM_JOB_ID
}

# Makes that directory anew, and removes it at exit, with any that killed jobs left a week ago.
trtllm_make_scratch() {
  trtllm_find_scratch
  rm -rf -- "$TRTLLM_SCRATCH"
  mkdir -p -- "$TRTLLM_SCRATCH/tmp" || trtllm_fail DiskFull "Cannot create $TRTLLM_SCRATCH."
  trap trtllm_remove_scratch EXIT
}

trtllm_remove_scratch() {
  cd / && rm -rf -- "$TRTLLM_SCRATCH"
  find "$trtllm_shared_scratch" -mindepth 1 -maxdepth 1 -name 'trtllm-*' -mtime +7 \
    -exec rm -rf -- {} + 2>/dev/null
}
