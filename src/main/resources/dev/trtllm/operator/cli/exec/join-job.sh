#!/bin/bash
# Runs a command beside the job's program on this node: in its container and its directory, and
# with its variables. A second container would take minutes to start, and show none of its files.
# shellcheck disable=SC2154
export TRTLLM_EXEC=1

fail() {
  echo "error: $1" >&2
  exit 1
}

# Sets program to the job's oldest process that is not the operator's, and in_container. One in a
# container comes first, unless the node itself is wanted.
find_program() {
  local process word words ours stat oldest inside
  program='' in_container=''
  for process in /proc/[0-9]*; do
    [[ -O $process ]] || continue
    ours='' words=''
    while IFS= read -r -d '' word; do
      [[ $word != "SLURM_JOB_ID=$SLURM_JOB_ID" ]] || ours=yes
      [[ $word != TRTLLM_EXEC=* ]] || continue 2
    done <"$process/environ"
    [[ -n $ours && ${process#/proc/} != "$$" ]] || continue
    while IFS= read -r -d '' word; do words+=" $word"; done <"$process/cmdline"
    # In Docker, a cat of ours waits for the job's end.
    [[ $words != *" $directory/"*.sh* && $words != */slurm_script* && $words != ' cat' ]] || continue
    [[ $process/root -ef / ]] && inside='' || inside=yes
    [[ $inside && $place == node || ! $inside && $in_container ]] && continue
    read -r stat <"$process/stat" || continue
    read -r -a stat <<<"${stat##*) }"
    if [[ -z $program || $inside != "$in_container" ]] || ((stat[19] < oldest)); then
      program=$process in_container=$inside oldest=${stat[19]}
    fi
  done
} 2>/dev/null

# Those that describe a step or a rank stay our own, or the command would pass for one of the job's.
take_variables() {
  local variable variables=() own='^(SLURM|PMI|OMPI_COMM_|OMPI_MCA_(ess|orte|pmix)|CUDA_VISIBLE_DEVICES$|TERM$|TRTLLM_EXEC$)'
  while IFS= read -r -d '' variable; do
    [[ $variable =~ ^[A-Za-z_][A-Za-z0-9_]*= ]] || continue
    [[ ${variable%%=*} =~ $own && ! $variable =~ ^SLURM_(ARRAY|JOB|SUBMIT|RESTART)_ ]] || variables+=("$variable")
  done <"$program/environ"
  if [[ -n $in_container ]]; then
    for variable in $(compgen -e); do
      [[ $variable =~ $own ]] || export -n "${variable?}"
    done
  fi
  export "${variables[@]}" 2>/dev/null
}

# Sets enter to the start of a command line that runs in the program's container.
find_way_in() {
  local nsenter apptainer mounts
  nsenter=$(type -P nsenter) apptainer=$(type -P apptainer)
  take_variables
  # The mounts may belong to an outer user namespace, which leaves only their root to enter.
  for mounts in --mount ''; do
    enter=("${nsenter:-nsenter}" --target "${program#/proc/}" --user --preserve-credentials ${mounts:+"$mounts"} --root --wd --)
    answer=$("${enter[@]}" true 2>&1 </dev/null) && return
  done
  # A setuid Apptainer makes no user namespace. It repeats the mounts in APPTAINER_BIND.
  [[ -n ${APPTAINER_CONTAINER-} && -n $apptainer ]] ||
    fail "Cannot enter the job's container ($answer). Pass --no-container to run on the node."
  echo "This site's Apptainer cannot be joined, so the command gets a container of its own." >&2
  enter=("$apptainer" exec ${SLURM_GPUS_ON_NODE:+--nv} --pwd "$PWD" --env "PREPEND_PATH=$PATH" "$APPTAINER_CONTAINER")
}

join() {
  # env says plainly that a command is missing.
  enter=("$(type -P env)" --)
  find_program
  if [[ -n $in_container ]]; then
    find_way_in
  elif [[ $place == container ]]; then
    not_started
  elif [[ -n $program ]]; then
    cd -P -- "$program/cwd" 2>/dev/null || cd -- "$working_dir" || exit
    take_variables
  else
    cd -- "$working_dir" || exit
  fi
  exec -- "${enter[@]}" "${command[@]}"
}

not_started() {
  fail "The job has no running container on $SLURMD_NODENAME. It may still be starting: try again, or pass --no-container."
}

# Docker starts containers outside the job, so the rest of this script is sent in there.
if [[ $place == container && -e $directory/docker.sh ]]; then
  name=$(docker ps --filter "name=^/?trtllm-$SLURM_JOB_ID-" --format '{{.Names}}' | sort -V | head -n 1)
  [[ -n $name ]] || not_started
  place=node options=(--interactive --env TRTLLM_EXEC=1)
  [[ ! -t 0 ]] || options+=(--tty --env "TERM=$TERM")
  exec docker exec "${options[@]}" "$name" bash -c "$(declare -f; declare -p directory working_dir place command); join"
fi
join
