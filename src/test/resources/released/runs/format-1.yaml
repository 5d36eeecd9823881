---
resource:
  apiVersion: "trtllm-operator.dev/v1alpha1"
  kind: "TrtllmBuild"
  metadata:
    annotations:
      trtllm-operator.dev/run-id: "7ea286ac0914"
    creationTimestamp: "2026-12-25T09:49:38Z"
    finalizers:
    - "trtllm-operator.dev/slurm-jobs"
    generation: 1
    name: "stored"
    namespace: "OWN_NAMESPACE"
    resourceVersion: "329"
    uid: "b479d273-33b6-4890-8975-bcfc73de37ca"
  spec:
    clusterName: "default"
    container:
      image: "/IMAGE_FILE"
      mounts:
      - "/WORKSPACE"
      runtime: "Enroot"
    env:
    - name: "MINIATURE_LEDGER"
      value: "/WORKSPACE/ledger"
    - name: "MINIATURE_GATE"
      value: "/WORKSPACE/gate"
    slurm:
      gpusPerNode: 0
    source:
      path: "/WORKSPACE/TensorRT-LLM"
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T09:49:58Z"
      message: "Job 7 is running on node1."
      observedGeneration: 1
      reason: "Running"
      status: "Unknown"
      type: "Succeeded"
    - lastTransitionTime: "2026-12-25T09:49:58Z"
      observedGeneration: 1
      reason: "Running"
      status: "False"
      type: "Finished"
    - lastTransitionTime: "2026-12-25T09:49:58Z"
      observedGeneration: 1
      reason: "Running"
      status: "False"
      type: "Stalled"
    image:
      reason: "It is set as container.image."
      reference: "/IMAGE_FILE"
    inherited:
      defaults:
        env:
        - name: "MINIATURE_NO_CUDA"
          value: "1"
      transfer:
        partition: "cpu_datamover"
      user: "SSH_USER"
      workDir: "/WORK_DIRECTORY"
    jobId: "JOB_ID"
    jobs:
    - attempt: 1
      cluster: "sandbox"
      directory: "/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-7ea286ac0914/compile-1"
      id: "JOB_ID"
      inputs:
        features: "--configure_cmake --yes --build_root"
        gpus: "0"
        image: "/IMAGE_FILE"
        imageReason: "It is set as container.image."
        imageStamp: "1798192110"
        source: "/WORKSPACE/TensorRT-LLM"
      logPath: "/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-7ea286ac0914/compile-1/slurm.log"
      nodes: "node1"
      startTime: "2026-12-25T09:50:21Z"
      state: "RUNNING"
      step: "Compile"
      submitTime: "2026-12-25T09:50:20Z"
    logPath: "/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-7ea286ac0914/compile-1/slurm.log"
    message: "Job 7 is running on node1."
    observedGeneration: 1
    phase: "Running"
    progress:
      percent: 52
      stage: "Compiling"
      summary: "Compiling 52%"
    runId: "7ea286ac0914"
    startTime: "2026-12-25T09:50:21Z"
files:
  attempt: |
    attempt=1
    cluster=sandbox
    format=1
    input.features=--configure_cmake --yes --build_root
    input.gpus=0
    input.image=/IMAGE_FILE
    input.imageReason=It is set as container.image.
    input.imageStamp=1798192110
    input.source=/WORKSPACE/TensorRT-LLM
    step=Compile
  job.sh: |
    #!/bin/bash
    trtllm_directory='/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-7ea286ac0914/compile-1'
    trtllm_started='/WORK_DIRECTORY/markers/OWN_NAMESPACE/default/f51a5d2f081a77df.start'
    trtllm_ended='/WORK_DIRECTORY/markers/OWN_NAMESPACE/default/f51a5d2f081a77df.end'
    # Runs a command and passes signals on to it. A signal ends `wait` but not the command, which must
    # get its chance to checkpoint. Sets trtllm_status, and trtllm_terminated if told to stop.
    # shellcheck disable=SC2034
    trtllm_supervise() {
      local signal
      trtllm_child='' trtllm_terminated=''
      for signal in HUP INT QUIT USR1 USR2 TERM ALRM URG XCPU; do
        # shellcheck disable=SC2064
        trap "trtllm_forward $signal" "$signal"
      done
      (
        # A background command would otherwise ignore these two for good.
        trap - INT QUIT
        exec "$@"
      ) &
      trtllm_child=$!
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

    : >"$trtllm_start"
    { : >"$trtllm_started"; } 2>/dev/null
    trtllm_supervise "$BASH" "$trtllm_directory/step.sh"
    echo "$trtllm_status${trtllm_terminated:+ terminated}" >"$trtllm_start"
    { : >"$trtllm_ended"; } 2>/dev/null
    exit "$trtllm_status"
  step.sh: |
    trtllm_directory='/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-7ea286ac0914/compile-1'
    trtllm_scratch_dir=''
    trtllm_shared_scratch='/WORK_DIRECTORY/scratch'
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
    trtllm_srun_flags=('--container-image=/IMAGE_FILE' '--container-mounts=/WORKSPACE:/WORKSPACE,/WORKSPACE/TensorRT-LLM:/WORKSPACE/TensorRT-LLM,/WORK_DIRECTORY/ccache:/WORK_DIRECTORY/ccache,/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-7ea286ac0914/compile-1:/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-7ea286ac0914/compile-1,{scratch}:{scratch}' '--container-workdir=/WORKSPACE/TensorRT-LLM' '--container-writable' '--no-container-mount-home')
    trtllm_prefix=('bash')
    # Runs a command and passes signals on to it. A signal ends `wait` but not the command, which must
    # get its chance to checkpoint. Sets trtllm_status, and trtllm_terminated if told to stop.
    # shellcheck disable=SC2034
    trtllm_supervise() {
      local signal
      trtllm_child='' trtllm_terminated=''
      for signal in HUP INT QUIT USR1 USR2 TERM ALRM URG XCPU; do
        # shellcheck disable=SC2064
        trap "trtllm_forward $signal" "$signal"
      done
      (
        # A background command would otherwise ignore these two for good.
        trap - INT QUIT
        exec "$@"
      ) &
      trtllm_child=$!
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
    # Runs task.sh on every task, and sets trtllm_status. Arguments: further options for srun.
    # shellcheck disable=SC2154
    trtllm_launch() {
      # An image's own value would make enroot look for a GPU driver on a node that has none.
      [[ -n ${SLURM_JOB_GPUS-}${SLURM_GPUS_ON_NODE-}${CUDA_VISIBLE_DEVICES-} ]] ||
        export NVIDIA_VISIBLE_DEVICES=void
      # srun in 22.05 does not inherit the CPUs per task.
      trtllm_supervise srun --export=ALL --kill-on-bad-exit=1 \
        ${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"} "$@" \
        "${trtllm_srun_flags[@]//\{scratch\}/${TRTLLM_SCRATCH-}}" \
        "${trtllm_prefix[@]//\{scratch\}/${TRTLLM_SCRATCH-}}" "$trtllm_directory/task.sh"
    }
    trtllm_source='/WORKSPACE/TensorRT-LLM'
    trtllm_commit=''
    trtllm_ccache='/WORK_DIRECTORY/ccache'
    trtllm_jobs=''
    trtllm_index=''
    trtllm_name='OWN_NAMESPACE/stored'
    # The part of a compile that runs outside the container.
    # shellcheck disable=SC2154
    : >"$trtllm_directory/outputs"
    trtllm_say "starting on $SLURMD_NODENAME"
    [[ -f $trtllm_source/scripts/build_wheel.py ]] ||
      trtllm_fail SourceNotFound "There is no $trtllm_source/scripts/build_wheel.py on $SLURMD_NODENAME."
    trtllm_make_scratch

    if [[ -n $trtllm_commit ]]; then
      # Builds of one commit share the fetched checkout, so each writes into a copy.
      export TRTLLM_SOURCE=$TRTLLM_SCRATCH/source
      cp -a -- "$trtllm_source" "$TRTLLM_SOURCE" || exit
      trtllm_report commit "$trtllm_commit"
      trtllm_report dirty false
    else
      export TRTLLM_SOURCE=$trtllm_source
      if [[ -e $trtllm_source/.git ]] && commit=$(git -C "$trtllm_source" rev-parse HEAD 2>/dev/null); then
        trtllm_report commit "$commit"
        if changes=$(GIT_OPTIONAL_LOCKS=0 git -C "$trtllm_source" status --porcelain -uno 2>/dev/null); then
          trtllm_report dirty "$([[ -n $changes ]] && echo true || echo false)"
        fi
      fi
    fi

    # Left alone, older scripts start a compiler for every CPU of the node, whatever was allocated.
    cpus=${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}
    megabytes=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * cpus))}
    ((megabytes > 0)) || megabytes=$((${SLURM_MEM_PER_GPU:-0} * ${SLURM_GPUS_ON_NODE:-0}))
    ((megabytes > 0)) || megabytes=$(awk '/^MemTotal:/ { print int($2 / 1024) }' /proc/meminfo)
    affordable=$((${megabytes:-0} / 6144 > 1 ? megabytes / 6144 : 1))
    export TRTLLM_COMPILE_JOBS=${trtllm_jobs:-$((cpus < affordable ? cpus : affordable))}
    trtllm_report compileJobs "$TRTLLM_COMPILE_JOBS"
    trtllm_say "compiling with -j $TRTLLM_COMPILE_JOBS on $cpus CPUs and $megabytes MiB"

    # A requeued job must not find the wheel of its earlier start.
    rm -rf -- "$trtllm_directory/dist"
    mkdir -p -- "$trtllm_directory/dist" ${trtllm_ccache:+"$trtllm_ccache"} || exit
    trtllm_launch --ntasks=1 --cpus-per-task="$cpus"

    if ((trtllm_status == 0)) && [[ -n $trtllm_index ]]; then
      mkdir -p -- "${trtllm_index%/*}" &&
        { cat -- "$trtllm_directory/outputs" && echo "builtBy=$trtllm_name"; } >"$trtllm_index.$SLURM_JOB_ID" &&
        mv -f -- "$trtllm_index.$SLURM_JOB_ID" "$trtllm_index"
    fi
    exit "$trtllm_status"
  task.sh: |
    trtllm_directory='/WORK_DIRECTORY/runs/OWN_NAMESPACE/stored-7ea286ac0914/compile-1'
    trtllm_scratch_dir=''
    trtllm_shared_scratch='/WORK_DIRECTORY/scratch'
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
    trtllm_arguments=('-a' '100-real' '--configure_cmake' '--yes')
    trtllm_env=('MINIATURE_NO_CUDA=1' 'MINIATURE_LEDGER=/WORKSPACE/ledger' 'MINIATURE_GATE=/WORKSPACE/gate')
    trtllm_ccache='/WORK_DIRECTORY/ccache'
    trtllm_build_directory='cpp/build'
    trtllm_build_on_scratch=''
    trtllm_own_home='yes'
    trtllm_wheel_wanted='yes'
    # The part of a compile that runs in the container.
    # shellcheck disable=SC2154
    cd -P -- "$TRTLLM_SOURCE" || exit

    # A container's /tmp is memory. The build writes to the home directory, and empties a cache there.
    export TMPDIR=$TRTLLM_SCRATCH/tmp TRTLLM_DG_CACHE_DIR=$TRTLLM_SCRATCH/deep-gemm PYTHONUNBUFFERED=1
    if [[ -n $trtllm_own_home ]]; then
      export HOME=$TRTLLM_SCRATCH/home
      mkdir -p -- "$HOME"
    fi
    unset NINJA_STATUS

    # With paths made relative, the cache serves other checkouts and other jobs' scratch directories.
    trtllm_base=$PWD
    if [[ -n $trtllm_build_on_scratch ]]; then
      trtllm_arguments+=(--build_root "$TRTLLM_SCRATCH/build")
      trtllm_base=/
    else
      # CMake would keep any option that an earlier build set and this one leaves out.
      rm -f -- "$trtllm_build_directory/CMakeCache.txt"
    fi
    if [[ -n $trtllm_ccache ]]; then
      export CCACHE_DIR=$trtllm_ccache CCACHE_MAXSIZE=50G CCACHE_BASEDIR=$trtllm_base CCACHE_NOHASHDIR=1
      export CCACHE_COMPILERCHECK=content CCACHE_TEMPDIR=$TMPDIR CCACHE_STATSLOG=$TRTLLM_SCRATCH/ccache.log
    fi
    trtllm_export "${trtllm_env[@]}"
    if [[ -n $trtllm_ccache ]]; then
      if type -P ccache >/dev/null; then
        trtllm_arguments+=(--use_ccache)
      else
        trtllm_say "there is no ccache here, so this build does without"
      fi
    fi

    trtllm_arguments+=(-j "$TRTLLM_COMPILE_JOBS" --dist_dir "$trtllm_directory/dist")
    trtllm_say "python3 scripts/build_wheel.py ${trtllm_arguments[*]}"
    python3 scripts/build_wheel.py "${trtllm_arguments[@]}" </dev/null
    trtllm_status=$?

    if [[ -s ${CCACHE_STATSLOG-} ]]; then
      trtllm_report ccacheHits "$(grep -cxE '(direct|preprocessed)_cache_hit' "$CCACHE_STATSLOG")"
      trtllm_report ccacheMisses "$(grep -cx cache_miss "$CCACHE_STATSLOG")"
    fi
    ((trtllm_status == 0)) || exit "$trtllm_status"
    [[ -n $trtllm_wheel_wanted ]] || exit 0

    trtllm_say "checking the wheel"
    trtllm_found=$(python3 -I "$trtllm_directory/verify_wheel.py" "$trtllm_directory/dist") ||
      trtllm_fail WheelMissing "build_wheel.py exited with 0, but ${trtllm_found:-its wheel could not be checked}."
    echo "$trtllm_found" >>"$trtllm_directory/outputs"
  verify_wheel.py: |
    """Opens the wheel in a directory, and prints its path, digest and size; or else what is wrong."""

    import hashlib
    import sys
    import zipfile
    import zlib
    from pathlib import Path


    def fail(problem):
        print(problem)
        sys.exit(1)


    wheels = sorted(Path(sys.argv[1]).glob("tensorrt_llm*.whl"), key=lambda path: path.stat().st_mtime)
    if not wheels:
        fail("wrote no wheel to " + sys.argv[1])
    wheel = wheels[-1]

    try:
        with zipfile.ZipFile(wheel) as archive:
            damaged = archive.testzip()
            names = archive.namelist()
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
        fail(f"{wheel.name} does not open ({error})")
    if damaged:
        fail(f"{damaged} in {wheel.name} is damaged")
    for part in ("WHEEL", "METADATA", "RECORD"):
        if not any(name.endswith(".dist-info/" + part) for name in names):
            fail(f"{wheel.name} has no {part} file")

    digest = hashlib.sha256()
    with wheel.open("rb") as file:
        for block in iter(lambda: file.read(1 << 20), b""):
            digest.update(block)
    print(f"wheel={wheel}\nsha256={digest.hexdigest()}\nsizeBytes={wheel.stat().st_size}")
