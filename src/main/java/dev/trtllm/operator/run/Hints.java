package dev.trtllm.operator.run;

import dev.trtllm.operator.api.FailureReason;

/** What usually fixes each kind of failure. */
public final class Hints {
  private Hints() {}

  /** {@code %s} stands for the block that has the job's settings. */
  public static String of(FailureReason reason) {
    return switch (reason) {
      case INVALID_SPEC -> "Correct that, then delete this resource and apply it again.";
      case INVALID_PARTITION -> "Set %s.partition to one that this account may use.";
      case INVALID_ACCOUNT -> "Set %s.account to one that this user may charge on that partition.";
      case SUBMIT_REJECTED -> "Change what Slurm objects to in %s.";
      case LAUNCH_FAILED ->
          "Check that the compute nodes can write to workDir and to the log's directory, and that"
              + " %s asks for what the command needs.";
      case SOURCE_NOT_FOUND ->
          "Check source: a path must be the top of a TensorRT-LLM checkout that the compute nodes"
              + " can see, and a git url and revision must exist.";
      case GIT_AUTH_FAILED ->
          "Check source.git.url, and put a token, or a key and known_hosts, in the Secret named by"
              + " source.git.secretName.";
      case GIT_LFS_MISSING ->
          "Run `git lfs install && git lfs pull` in the checkout. For source.git, make git-lfs"
              + " available through the SlurmCluster's setup.";
      case SOURCE_INCOMPLETE ->
          "Run `git submodule update --init --recursive` in the checkout, or use source.git, which"
              + " does.";
      case INVALID_PATCH ->
          "Make the key patch.gz with `git diff --binary COMMIT | gzip`, where COMMIT is"
              + " source.git.revision.";
      case IMAGE_NOT_FOUND ->
          "Check container.image. A file must be visible to the compute nodes, a tag must exist,"
              + " and an image on one node needs slurm.nodeList.";
      case IMAGE_CORRUPT ->
          "Copy or import the image again, or give container.image as a registry reference.";
      case IMAGE_AUTH_FAILED ->
          "Check the name in container.image, and the credentials in container.pullSecretName. NGC"
              + " wants the user $oauthtoken and an API key.";
      case IMAGE_IMPORT_FAILED ->
          "Check that the nodes of the SlurmCluster's transfer.partition can run the"
              + " container.runtime's import.";
      case IMAGE_MISMATCH ->
          "Set container.image to the devel image of this source's version, or leave it unset.";
      case MOUNT_NOT_FOUND -> "Correct container.mounts, here or in the SlurmCluster's defaults.";
      case CONTAINER_START_FAILED ->
          "Check that the compute nodes have the container.runtime, and that it can start"
              + " container.image.";
      case PYXIS_MISSING ->
          "This Slurm has no working pyxis plugin. Set container.runtime to Apptainer, Docker or"
              + " None.";
      case OUT_OF_MEMORY -> "Raise %s.memory.";
      case GPU_OUT_OF_MEMORY ->
          "Check that no other process uses that GPU. Then use a smaller batch or model, or set"
              + " %s.gpuType to a GPU with more memory.";
      case TIME_LIMIT -> "Raise %s.timeLimit.";
      case NODE_FAILURE ->
          "The job was not at fault. Run it again, with the node in %s.exclude if it fails again.";
      case PREEMPTED -> "Set %s.requeue to true, or use a partition or QoS that is not preempted.";
      case DISK_FULL ->
          "Free space or quota where the line says; the number of files can be limited too. If that"
              + " is a temporary directory, set the SlurmCluster's scratchDir to a larger disk. If"
              + " it is workDir, see `kubectl trtllm du`.";
      case PERMISSION_DENIED ->
          "The SlurmCluster's user must own the files and be able to write there. For a checkout of"
              + " someone else's, use source.git.";
      case NETWORK_UNAVAILABLE ->
          "If the nodes have no way out, set HTTPS_PROXY or a mirror in env.";
      case UNSUPPORTED_ARCHITECTURE ->
          "The image and the nodes must have the same CPU architecture: check container.image and"
              + " container.cpuArchitecture.";
      case STALE_BUILD_DIRECTORY -> "Set build.clean to true.";
      case DEPENDENCY_INSTALL_ERROR ->
          "A Python dependency did not install. Set container.image to the devel image of this"
              + " source's version, which has them all.";
      case CONFIGURE_ERROR ->
          "Read CMake's error in the excerpt, and check container.image and build.extraArgs.";
      case COMPILE_ERROR ->
          "Fix the source, or if it is unchanged, check that container.image is the one for this"
              + " revision.";
      case LINK_ERROR ->
          "Fix the source, or if it is unchanged, set container.image to its devel image and"
              + " build.clean to true.";
      case PACKAGING_ERROR ->
          "The compile worked. If stub generation failed, add --skip-stubs to build.extraArgs.";
      case WHEEL_MISSING ->
          "Check build.extraArgs for options that stop early, or set build.skipWheel if no wheel is"
              + " wanted.";
      case INSTALL_FAILED ->
          "The wheel is in status.result. Read the error in the excerpt, and check"
              + " requirements.txt, container.image and any PIP_INDEX_URL in env.";
      case SMOKE_TEST_FAILED ->
          "The wheel is in status.result. Fix what the excerpt shows, or change install.test.";
      case SCRIPT_NOT_FOUND ->
          "Check scriptPath: the SlurmCluster's user must be able to read it on the login node.";
      case COMMAND_NOT_FOUND ->
          "Check the program's name, and load its module in the script or in the SlurmCluster's"
              + " setup, or run it in a container.";
      case MODULE_NOT_FOUND ->
          "Check the name, and load or install it in the script, the SlurmCluster's setup or the"
              + " container's image.";
      case NCCL_TIMEOUT ->
          "One rank stopped or could not be reached. Look for an earlier error in the log, and set"
              + " NCCL_DEBUG=INFO in env.";
      case LOCKED_MEMORY_LIMIT ->
          "Memory could not be locked, most often because the limit on that is too low, which more"
              + " memory does not fix. Run `ulimit -l unlimited` in the job before the program. If"
              + " that is refused, add --propagate=NONE to %s.extraArgs. If that does not help, ask"
              + " the site.";
      case SHARED_MEMORY_FULL ->
          "/dev/shm has too little room. Use fewer workers or smaller batches. If the script starts"
              + " its own container, give that a larger /dev/shm, as with --shm-size or"
              + " --ipc=host.";
      case CERTIFICATE_UNTRUSTED ->
          "The server answered, but its certificate is not trusted. Get the CA bundle from the"
              + " site, and name that file in env as SSL_CERT_FILE, REQUESTS_CA_BUNDLE,"
              + " CURL_CA_BUNDLE and GIT_SSL_CAINFO. A container needs it in container.mounts too.";
      case LIBRARY_NOT_FOUND ->
          "Load the module that has this version of the library, add its directory to"
              + " LD_LIBRARY_PATH, or use an image that has it.";
      case ENVIRONMENT_NOT_ACTIVATED ->
          "A batch script does not read ~/.bashrc. Before `conda activate`, run `source"
              + " CONDA_ROOT/etc/profile.d/conda.sh`, or for mamba, its shell hook.";
      case MPI_LAUNCH_FAILED ->
          "MPI could not start its ranks. Give srun a type that this MPI was built for, such as"
              + " --mpi=pmix or --mpi=pmi2 (`srun --mpi=list` has the site's, and SLURM_MPI_TYPE in"
              + " env sets it too), or start the program with mpirun.";
      case GPU_ERROR ->
          "If the program fails as it starts, check that the node's driver fits its CUDA. If it"
              + " fails later, set CUDA_LAUNCH_BLOCKING=1 in env to find the call. If it fails on"
              + " one node only, put that in %s.exclude and tell the site.";
      case PORT_IN_USE ->
          "Another process on the node has that port. Give each job its own, such as $((20000 +"
              + " SLURM_JOB_ID % 10000)) for --master_port, and start only one server or torchrun"
              + " on each node.";
      case PARENT_TASKS_FAILED ->
          "Fix the tasks that failed in the array that this one comes after, and run both again"
              + " for those indices.";
      case NON_ZERO_EXIT -> "Read the log at status.logPath.";
      case OUTCOME_UNKNOWN ->
          "Read the log at status.logPath. It is not run again by itself, because it may have done"
              + " its work.";
      case ABANDONED -> "Look in `squeue --me` for a job that it may have left.";
    };
  }
}
