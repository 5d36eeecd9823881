#!/bin/bash
# Functions for the scripts of all steps. Their own names begin with trtllm_, which spec.env cannot.
# shellcheck disable=SC2154

trtllm_say() {
  echo "trtllm-operator: $*"
}

trtllm_report() {
  printf '%s=%s\n' "$1" "${2//$'\n'/ }" >>"$trtllm_directory/outputs"
}

# Ends the job with a failure reason and a sentence on what is wrong.
trtllm_fail() {
  trtllm_say "$2" >&2
  trtllm_report failure "$1"
  trtllm_report problem "$2"
  exit 1
}

# Exports the NAME=value arguments, then the secrets. No value is ever read as code. Variables that
# would steer this shell, its idea of the job or the programs that it parses are withheld.
trtllm_export() {
  local trtllm_name trtllm_value trtllm_own_path=$PATH
  trtllm_withheld=()
  if [[ -e $trtllm_directory/secrets ]]; then
    while IFS= read -r -d '' trtllm_name && IFS= read -r -d '' trtllm_value; do
      set -- "$@" "$trtllm_name=$trtllm_value"
    done <"$trtllm_directory/secrets"
  fi
  for trtllm_value; do
    case ${trtllm_value%%=*} in
      # It may name a better git or python3, but need not have mkdir.
      PATH) PATH=${trtllm_value#*=} && export PATH=${PATH:+$PATH:}$trtllm_own_path ;;
      IFS | PWD | CDPATH | GLOBIGNORE | GLOBSORT | EXECIGNORE | FUNCNEST | TMOUT | POSIXLY_CORRECT | BASH*) ;;
      SLURM_* | SLURMD_* | SQUEUE_* | SCONTROL_* | GREP_OPTIONS | QUOTING_STYLE) ;;
      GIT_DIR | GIT_WORK_TREE | GIT_COMMON_DIR | GIT_INDEX_FILE | GIT_OBJECT_DIRECTORY | GIT_NAMESPACE) ;;
      *) export "${trtllm_value?}"; continue ;;
    esac
    trtllm_withheld+=("$trtllm_value")
  done
}

# After trtllm_export, links the tests and the rest of a build's source into a directory that is the job's own.
trtllm_link_source() {
  [[ -n ${TRTLLM_INSTALLATION-} && . -ef $trtllm_directory/work ]] || return 0
  # Another task may have made them.
  find "$TRTLLM_INSTALLATION/source" -mindepth 1 -maxdepth 1 -exec ln -st . -- {} + 2>/dev/null
}

# Exports the rest, for the user's own program. Only that program's exec may follow.
trtllm_export_withheld() {
  ((${#trtllm_withheld[@]} == 0)) || export "${trtllm_withheld[@]}"
  # Last, so that an installed wheel is added to the user's own PATH too.
  # shellcheck source=/dev/null
  [[ -z ${trtllm_activate-} ]] || source "$trtllm_activate" || exit
}

# Ends an array's task that is in none of these ranges, if any are given. Such a task only fills a
# gap in --array, and is cancelled before it can start unless the site refuses that.
trtllm_require_task() {
  local trtllm_range
  (($#)) || return 0
  for trtllm_range; do
    ((SLURM_ARRAY_TASK_ID < ${trtllm_range%-*} || SLURM_ARRAY_TASK_ID > ${trtllm_range#*-})) || return 0
  done
  trtllm_say "task $SLURM_ARRAY_TASK_ID is not part of this attempt" >&2
  exit 1
}

# Ends an array's task unless its counterpart in each of these attempts' directories succeeded.
# Slurm 22.05 takes a dependency on a purged task as met, whatever became of that task.
trtllm_follow() {
  local directory record waited
  for directory; do
    # NFS may take that long to show the record.
    for ((waited = 0; waited < 120; waited++)); do
      record=$(cat -- "$directory/starts/$SLURM_ARRAY_TASK_ID".* 2>/dev/null)
      [[ $'\n'$record$'\n' != *$'\n0\n'* ]] || continue 2
      [[ -z $record || $record == *terminated ]] || break
      sleep 1
    done
    trtllm_say "the task that this one follows did not succeed" >&2
    exit 1
  done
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

# Makes that directory anew, and removes it at exit, with any that jobs long gone left there.
trtllm_make_scratch() {
  trtllm_find_scratch
  trtllm_sweep_imports "${TRTLLM_SCRATCH%/*}" "$trtllm_shared_scratch" "${trtllm_shared_scratch%/*}/images" "${TMPDIR:-/tmp}"
  rm -rf -- "$TRTLLM_SCRATCH"
  mkdir -p -- "$TRTLLM_SCRATCH/tmp" || trtllm_fail DiskFull "Cannot create $TRTLLM_SCRATCH."
  trap trtllm_remove_scratch EXIT
}

trtllm_remove_scratch() {
  local old
  cd / && rm -rf -- "$TRTLLM_SCRATCH"
  find "${TRTLLM_SCRATCH%/*}" -mindepth 1 -maxdepth 1 -name 'trtllm-[0-9]*' -user "$(id -u)" -mtime +7 \
    2>/dev/null | while read -r old; do
    [[ $(squeue --noheader --jobs="${old##*-}" 2>&1) != *'Invalid job id'* || ! ${old##*/} =~ ^trtllm-[0-9]+$ ]] ||
      rm -rf -- "$old"
  done
}

# An unpacked image has directories that their owner may not write to.
trtllm_remove() {
  local path
  for path; do
    [[ -z $path ]] || rm -rf -- "$path" 2>/dev/null || { chmod -R u+rwX -- "$path"; rm -rf -- "$path"; }
  done
}

# Removes from these directories what imports left when they were killed or lost their node. A name
# holds the job and its cluster, since clusters can share storage. In any doubt, it stays.
trtllm_sweep_imports() {
  local directory path id over='Invalid job id|JobState=(BOOT_FAIL|CANCELLED|COMPLETED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|TIMEOUT)'
  for directory; do
    for path in "$directory"/{,.}trtllm-import-*; do
      [[ -O $path && ! -L $path && $path != "${TRTLLM_SCRATCH-}" ]] || continue
      [[ ${path##*/} =~ trtllm-import-([0-9]+)-"$SLURM_CLUSTER_NAME"\.[^.]*$ ]] || continue
      id=${BASH_REMATCH[1]}
      # This job's own id is that of its earlier start.
      [[ $id != "$SLURM_JOB_ID" && ! $(scontrol show job "$id" 2>&1) =~ $over ]] || trtllm_remove "$path"
    done
  done
}
