---
resource:
  apiVersion: "trtllm-operator.dev/v1alpha1"
  kind: "SlurmJob"
  metadata:
    annotations:
      trtllm-operator.dev/run-id: "a3b5a60641f6"
    finalizers:
      - "trtllm-operator.dev/slurm-jobs"
    name: "stored"
    namespace: "OWN_NAMESPACE"
  spec:
    clusterName: "stored-job"
    script: |
      #!/bin/bash
      #SBATCH --output=out.log
      echo began
      until [[ -e gate ]]; do sleep 0.2; done
      echo ended >>result
running:
  conditions:
    - lastTransitionTime: "2026-12-26T11:07:32Z"
      message: "Job JOB_ID is running on node1."
      observedGeneration: 1
      reason: "Running"
      status: "Unknown"
      type: "Succeeded"
    - lastTransitionTime: "2026-12-26T11:07:32Z"
      observedGeneration: 1
      reason: "Running"
      status: "False"
      type: "Finished"
    - lastTransitionTime: "2026-12-26T11:07:32Z"
      observedGeneration: 1
      reason: "Running"
      status: "False"
      type: "Stalled"
  inherited:
    user: "SSH_USER"
    workDir: "/WORK_DIRECTORY"
  jobId: "JOB_ID"
  jobs:
    - attempt: 1
      cluster: "sandbox"
      directory: "/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-a3b5a60641f6/run-1"
      id: "JOB_ID"
      inputs:
        gpus: "0"
        output: "out.log"
      logPath: "/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-a3b5a60641f6/run-1/out.log"
      nodes: "node1"
      request:
        gpus: 0
      startTime: "2026-12-26T11:07:40Z"
      state: "RUNNING"
      step: "Run"
      submitTime: "2026-12-26T11:07:39Z"
  logPath: "/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-a3b5a60641f6/run-1/out.log"
  message: "Job JOB_ID is running on node1."
  observedGeneration: 1
  phase: "Running"
  runId: "a3b5a60641f6"
  startTime: "2026-12-26T11:07:40Z"
finished:
  completionTime: "2026-12-26T11:07:41Z"
  conditions:
    - lastTransitionTime: "2026-12-26T11:07:41Z"
      message: "Job JOB_ID succeeded."
      observedGeneration: 1
      reason: "Succeeded"
      status: "True"
      type: "Succeeded"
    - lastTransitionTime: "2026-12-26T11:07:41Z"
      observedGeneration: 1
      reason: "Succeeded"
      status: "True"
      type: "Finished"
    - lastTransitionTime: "2026-12-26T11:07:32Z"
      observedGeneration: 1
      reason: "Succeeded"
      status: "False"
      type: "Stalled"
  duration: "1s"
  inherited:
    user: "SSH_USER"
    workDir: "/WORK_DIRECTORY"
  jobId: "JOB_ID"
  jobs:
    - attempt: 1
      cluster: "sandbox"
      directory: "/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-a3b5a60641f6/run-1"
      endTime: "2026-12-26T11:07:41Z"
      exitCode: 0
      id: "JOB_ID"
      inputs:
        gpus: "0"
        output: "out.log"
      logPath: "/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-a3b5a60641f6/run-1/out.log"
      nodes: "node1"
      outcome: "Succeeded"
      request:
        gpus: 0
      startTime: "2026-12-26T11:07:40Z"
      state: "COMPLETED"
      step: "Run"
      submitTime: "2026-12-26T11:07:39Z"
  logPath: "/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-a3b5a60641f6/run-1/out.log"
  message: "Job JOB_ID succeeded."
  observedGeneration: 1
  phase: "Succeeded"
  runId: "a3b5a60641f6"
  startTime: "2026-12-26T11:07:40Z"
files:
  attempt: |
    attempt=1
    cluster=sandbox
    format=1
    input.gpus=0
    input.output=out.log
    step=Run
  job.sh: |
    #!/bin/bash
    trtllm_directory='/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-a3b5a60641f6/run-1'
    trtllm_started='/WORK_DIRECTORY/markers/OWN_NAMESPACE/stored-job/5af96c0d502ba24d.start'
    trtllm_ended='/WORK_DIRECTORY/markers/OWN_NAMESPACE/stored-job/5af96c0d502ba24d.end'
    # Runs a command and passes signals on to it. A signal ends `wait` but not the command, which must
    # get its chance to checkpoint. Sets trtllm_status, and trtllm_terminated if told to stop.
    # The command is a program, or a function of ours that ends in exec.
    # shellcheck disable=SC2034
    trtllm_supervise() {
      local trtllm_signal
      trtllm_child='' trtllm_terminated=''
      for trtllm_signal in HUP INT QUIT USR1 USR2 TERM ALRM URG XCPU; do
        # shellcheck disable=SC2064
        trap "trtllm_forward $trtllm_signal" "$trtllm_signal"
      done
      (
        # A background command would otherwise ignore these two for good, and lose its input.
        trap - INT QUIT
        [[ $1 == trtllm_* ]] || exec -- "$@"
        "$@"
      ) <&0 &
      trtllm_child=$!
      # A SIGTERM that came before there was a command to pass it to.
      [[ -z $trtllm_terminated ]] || trtllm_forward TERM
      while
        trtllm_signalled=''
        wait "$trtllm_child"
        trtllm_status=$?
        [[ -n $trtllm_signalled ]]
      do :; done
      trtllm_child=''
    }

    trtllm_forward() {
      trtllm_signalled=yes
      [[ $1 != TERM ]] || trtllm_terminated=yes
      [[ -z $trtllm_child ]] || kill -s "$1" "$trtllm_child" 2>/dev/null
    }
    # Runs step.sh, provided that this job is the attempt's one, and records how that went.
    # shellcheck disable=SC2154
    trtllm_id=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}
    trtllm_start=$trtllm_directory/starts/${SLURM_ARRAY_TASK_ID:-0}.${SLURM_RESTART_COUNT:-0}

    # A person or a site's plugin can release a held twin, so the job competes for the receipt too.
    [[ -L $trtllm_directory/receipt ]] || ln -sn -- "$trtllm_id" "$trtllm_directory/receipt"
    if [[ $(readlink -- "$trtllm_directory/receipt") != "$trtllm_id" ]]; then
      echo "trtllm-operator: job $trtllm_id is not the one in $trtllm_directory/receipt" >&2
      exit 1
    fi

    # Parts what Slurm said of an earlier start from what it says of this one.
    [[ ${SLURM_RESTART_COUNT:-0} == 0 ]] || echo "trtllm-operator: restart $SLURM_RESTART_COUNT of this job begins" >&2
    : >"$trtllm_start"
    { : >"$trtllm_started"; } 2>/dev/null
    trtllm_supervise "$BASH" "$trtllm_directory/step.sh"
    echo "$trtllm_status${trtllm_terminated:+ terminated}" >"$trtllm_start"
    { : >"$trtllm_ended"; } 2>/dev/null
    exit "$trtllm_status"
  script: |
    #!/bin/bash
    #SBATCH --output=out.log
    echo began
    until [[ -e gate ]]; do sleep 0.2; done
    echo ended >>result
  step.sh: |
    trtllm_directory='/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-a3b5a60641f6/run-1'
    trtllm_scratch_dir=''
    trtllm_shared_scratch='/WORK_DIRECTORY/scratch'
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

    # Exports the rest, for the user's own program. Only that program's exec may follow.
    trtllm_export_withheld() {
      ((${#trtllm_withheld[@]} == 0)) || export "${trtllm_withheld[@]}"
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
    trtllm_command=('/bin/bash' '/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-a3b5a60641f6/run-1/script')
    trtllm_follows=()
    trtllm_tasks=()
    trtllm_env=()
    # Becomes the user's script, so that signals for the batch script reach it.
    # shellcheck disable=SC2154
    trtllm_require_task "${trtllm_tasks[@]}"
    trtllm_follow "${trtllm_follows[@]}"
    trtllm_export "${trtllm_env[@]}"
    trtllm_export_withheld
    exec -- "${trtllm_command[@]}"
