#!/bin/bash
# Runs a command beside the job's program on this node: in its container and its directory, and
# with its variables. A second container would take minutes to start, and show none of its files.
# What must outlast those variables has a name that begins with trtllm_, which spec.env cannot.
# shellcheck disable=SC2154
export TRTLLM_EXEC=1

trtllm_fail() {
  echo "error: $1" >&2
  exit 1
}

# Sets trtllm_program to the job's oldest process that is not the operator's, and trtllm_inside if
# that is in a container. Such a one comes first, unless the node itself is wanted.
trtllm_find_program() {
  local process word words ours stat oldest inside
  trtllm_program='' trtllm_inside=''
  for process in /proc/[0-9]*; do
    [[ -O $process && $process != "/proc/$$" ]] || continue
    ours='' words=''
    while IFS= read -r -d '' word; do
      [[ $word != "SLURM_JOB_ID=$SLURM_JOB_ID" ]] || ours=yes
      [[ $word != TRTLLM_EXEC=* ]] || continue 2
    done <"$process/environ"
    [[ -n $ours ]] || continue
    while IFS= read -r -d '' word; do
      [[ $word != */slurm_script && (${word%/*} != "$trtllm_directory" || $word != *.sh) ]] || continue 2
      words+=" $word"
    done <"$process/cmdline"
    # In Docker, a cat of ours waits for the job's end.
    [[ $words != ' cat' ]] || continue
    [[ $process/root -ef / ]] && inside='' || inside=yes
    [[ $inside && $trtllm_place == node || ! $inside && $trtllm_inside ]] && continue
    read -r stat <"$process/stat" || continue
    read -r -a stat <<<"${stat##*) }"
    if [[ -z $trtllm_program || $inside != "$trtllm_inside" ]] || ((stat[19] < oldest)); then
      trtllm_program=$process trtllm_inside=$inside oldest=${stat[19]}
    fi
  done
} 2>/dev/null

# Those that describe a step or a rank stay our own, or the command would pass for one of the job's.
trtllm_take_variables() {
  local trtllm_one trtllm_all=()
  local trtllm_own='^(SLURM|PMI|OMPI_COMM_|OMPI_MCA_(ess|orte|pmix)|(CUDA_VISIBLE_DEVICES|TERM|TRTLLM_EXEC)$)'
  while IFS= read -r -d '' trtllm_one; do
    [[ $trtllm_one =~ ^[A-Za-z_][A-Za-z0-9_]*= ]] || continue
    [[ ${trtllm_one%%=*} =~ $trtllm_own && ! $trtllm_one =~ ^SLURM_(ARRAY|JOB|SUBMIT|RESTART)_ ]] ||
      trtllm_all+=("$trtllm_one")
  done <"$trtllm_program/environ"
  ((${#trtllm_all[@]})) || trtllm_fail "The job's program has just ended."
  if [[ -n $trtllm_inside ]]; then
    for trtllm_one in $(compgen -e); do
      [[ $trtllm_one =~ $trtllm_own ]] || export -n "${trtllm_one?}"
    done
  fi
  export "${trtllm_all[@]}" 2>/dev/null
}

# Sets trtllm_enter to the start of a command line that runs in the program's container.
trtllm_find_way_in() {
  local trtllm_nsenter trtllm_apptainer trtllm_mounts trtllm_answer
  trtllm_nsenter=$(type -P nsenter) trtllm_apptainer=$(type -P apptainer)
  trtllm_take_variables
  # The mounts may belong to an outer user namespace, which leaves only their root to enter.
  for trtllm_mounts in --mount ''; do
    trtllm_enter=("${trtllm_nsenter:-nsenter}" --target "${trtllm_program#/proc/}" --user --preserve-credentials
      ${trtllm_mounts:+"$trtllm_mounts"} --root --wd --)
    trtllm_answer=$("${trtllm_enter[@]}" true 2>&1 </dev/null) && return
  done
  # A setuid Apptainer makes no user namespace. It repeats the mounts in APPTAINER_BIND.
  [[ -n ${APPTAINER_CONTAINER-} && -n $trtllm_apptainer ]] ||
    trtllm_fail "Cannot enter the job's container ($trtllm_answer). Pass --no-container to run on the node."
  echo "This site's Apptainer cannot be joined, so the command gets a container of its own." >&2
  trtllm_enter=("$trtllm_apptainer" --silent exec ${SLURM_GPUS_ON_NODE:+--nv} --pwd "$PWD" --env "PREPEND_PATH=$PATH"
    "$APPTAINER_CONTAINER")
}

trtllm_join() {
  # env says plainly that a command is missing.
  trtllm_enter=("$(type -P env)" --)
  trtllm_find_program
  if [[ -n $trtllm_inside ]]; then
    trtllm_find_way_in
  elif [[ $trtllm_place == container ]]; then
    trtllm_fail "The job has no running container on $SLURMD_NODENAME. It may still be starting: run this again, or pass --no-container."
  elif [[ -n $trtllm_program ]]; then
    cd -P -- "$trtllm_program/cwd" 2>/dev/null || cd -- "$trtllm_working_dir" || exit
    trtllm_take_variables
  else
    cd -- "$trtllm_working_dir" || exit
  fi
  exec -- "${trtllm_enter[@]}" "${trtllm_command[@]}"
}

# Docker starts containers outside the job, so the rest of this script is sent in there.
if [[ $trtllm_place != node && -e $trtllm_directory/docker.sh ]]; then
  trtllm_name=$(docker ps --filter "name=^/?trtllm-$SLURM_JOB_ID-" --format '{{.Names}}' | sort -V | head -n 1)
  if [[ -n $trtllm_name ]]; then
    trtllm_place=node trtllm_options=(--interactive --env TRTLLM_EXEC=1)
    [[ ! -t 0 ]] || trtllm_options+=(--tty --env "TERM=$TERM")
    exec docker exec "${trtllm_options[@]}" "$trtllm_name" \
      bash -c "$(declare -f; declare -p "${!trtllm_@}"); trtllm_join"
  fi
fi
trtllm_join
