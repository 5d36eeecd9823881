#!/bin/bash
# Warm checkouts keep their build directory from one compile to the next. Beside each is an empty
# file, NAME.free or NAME.used-JOB-CLUSTER. To rename it is to take the checkout, which works on
# storage without locks too.
# shellcheck disable=SC2154
trtllm_trees_to_keep=4
trtllm_holder=used-$SLURM_JOB_ID-${SLURM_CLUSTER_NAME//[^A-Za-z0-9_]/_}

# Argument: the file beside it. Over NFS, a rename that worked can report an error.
trtllm_claim_tree() {
  mv -T -- "$1" "${1%.*}.$trtllm_holder" 2>/dev/null || [[ -e ${1%.*}.$trtllm_holder ]]
}

trtllm_discard_tree() {
  trtllm_claim_tree "$1" && trtllm_remove "${1%.*}" && rm -f -- "${1%.*}.$trtllm_holder"
}

# Prints the files beside the free checkouts whose names begin so, newest first.
trtllm_free_trees() {
  # shellcheck disable=SC2012
  ls -td -- "$trtllm_trees/$1"*.free 2>/dev/null
}

# Sets trtllm_tree and TRTLLM_SOURCE to a checkout that holds this build's source, or fails.
# Argument: what trtllm_toolchain prints.
trtllm_take_tree() {
  local kind token
  kind=$trtllm_tree_kind-$(uname -m)-${1:+$1-}
  mkdir -p -- "$trtllm_trees" && type -P python3 >/dev/null || return
  while [[ -z $trtllm_clean ]] && read -r token; do
    trtllm_claim_tree "$token" || continue
    trtllm_update_tree "${token%.*}" && return
    break
  done < <(trtllm_free_trees "$kind")
  # A new name each time, since a job on a node that was cut off may still write to its own.
  token=$trtllm_trees/$kind${trtllm_holder#used-}-${SLURM_RESTART_COUNT:-0}
  : >"$token.$trtllm_holder" && trtllm_update_tree "$token"
}

trtllm_update_tree() {
  mkdir -p -- "$1" && python3 -BEs "$trtllm_directory/update_tree.py" "$trtllm_source" "$trtllm_changes" "$1" &&
    export TRTLLM_SOURCE=$1/source && trtllm_tree=$1
}

# A build that was killed, or failed before the compile, can leave half an object file or half a
# virtual environment. Its checkout stays taken, until another job finds that this one is over.
trtllm_release_tree() {
  if [[ $trtllm_status == 0 || ($trtllm_status == 1 && -z $trtllm_terminated && -e $TRTLLM_SCRATCH/tmp/checked) ]]; then
    touch -- "$trtllm_tree.$trtllm_holder" && mv -T -- "$trtllm_tree.$trtllm_holder" "$trtllm_tree.free"
  fi
}

# Removes the checkouts of jobs that are over, and the free ones that were used longest ago.
trtllm_prune_trees() {
  local token over='Invalid job id|JobState=(BOOT_FAIL|CANCELLED|COMPLETED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|TIMEOUT)'
  for token in "$trtllm_trees"/*.used-*; do
    # Slurm may hide another account's job, which then looks as if it were over.
    [[ -O $token && $token != *."$trtllm_holder" && $token =~ \.used-([0-9]+)-"${trtllm_holder#used-*-}"$ ]] || continue
    [[ ! $(scontrol show job "${BASH_REMATCH[1]}" 2>&1) =~ $over ]] || trtllm_discard_tree "$token"
  done
  trtllm_free_trees '' | tail -n "+$trtllm_trees_to_keep" | while read -r token; do
    trtllm_discard_tree "$token"
  done
}
