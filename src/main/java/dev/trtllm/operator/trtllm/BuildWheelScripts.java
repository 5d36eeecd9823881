package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.StepName;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.container.ContainerRuntime;
import dev.trtllm.operator.container.Mount;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.Step;
import dev.trtllm.operator.run.Verdict;
import dev.trtllm.operator.step.Launcher;
import dev.trtllm.operator.text.Script;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What Prepare and Compile share, as the two jobs that run build_wheel.py. */
record BuildWheelScripts(Build build, JobStatus job) {
  private static final Script NODE_FUNCTIONS =
      Script.load(BuildWheelScripts.class, "build-node.sh");
  private static final Script TASK_FUNCTIONS =
      Script.load(BuildWheelScripts.class, "build-task.sh");
  private static final Script CHECKS = Script.load(BuildWheelScripts.class, "build-checks.sh");
  private static final Script CMAKE = Script.load(BuildWheelScripts.class, "cmake.sh");
  private static final Script CUDA_TARGETS =
      Script.load(BuildWheelScripts.class, "cuda_targets.py");

  boolean isInPlace() {
    return tree() instanceof SourceTree.InPlace;
  }

  /**
   * Names the warm checkouts that suit this build, if it compiles in one. A prepared build has its
   * archive instead, and a build directory of the user's choice would be shared by several.
   */
  Optional<String> warmTreeKind() {
    return Input.DONORS
        .find(job)
        .filter(
            any ->
                build.reusesBinaries()
                    && !build.isOffline()
                    && !build.flags().choosesOwnBuildDirectory())
        .map(donors -> donors.substring(donors.lastIndexOf('/') + 1));
  }

  /** The optional flags that the checkout has. */
  List<String> features() {
    return Stream.of(Input.FEATURES.find(job).orElse("").split(" ", -1))
        .filter(flag -> !flag.isEmpty())
        .toList();
  }

  /** build_wheel.py writes into the checkout without a lock. A fetched one is built as a copy. */
  Optional<Step.Lock> lock() {
    return tree() instanceof SourceTree.InPlace own
        ? Optional.of(new Step.Lock(own.path(), "SourceBusy", "building in " + own.path(), false))
        : Optional.empty();
  }

  /** The files that the task needs. Prepare stops where the compile would begin. */
  Map<String, String> files(boolean preparing) {
    Map<String, String> files = new LinkedHashMap<>();
    files.put("cuda_targets.py", CUDA_TARGETS.text());
    files.put("cmake.sh", withChecks(CMAKE).set("trtllm_preparing", preparing).text());
    return files;
  }

  /** Starts the script that runs in the container. */
  Script.Bound task(Script script, List<String> arguments) {
    BuildFlags flags = build.flags();
    return withChecks(script)
        .set("trtllm_arguments", arguments)
        .set("trtllm_env", build.context().environment().plain())
        .set("trtllm_ccache", ccache())
        .set("trtllm_downloads", build.layout().downloads())
        .set("trtllm_own_home", build.images().usesContainer())
        .set("trtllm_scratch_flag", scratchFlag())
        .set("trtllm_knows_root", features().contains(BuildFlags.BUILD_ROOT))
        .set("trtllm_root", flags.buildRoot().orElse(null))
        .set("trtllm_build_directory", flags.buildDirectory().orElse(null))
        .set("trtllm_build_suffix", flags.buildDirectorySuffix())
        .include(TASK_FUNCTIONS);
  }

  /** Starts the script that runs on the node, and adds the files that its launcher needs. */
  Script.Bound onNode(Script script, Map<String, String> files) {
    String source = tree().path();
    List<Mount> mounts =
        Stream.of(
                ContainerRuntime.SCRATCH,
                isInPlace() ? source : "",
                warmTreeKind().isPresent() ? build.layout().warmTrees() : "",
                ccache(),
                build.installs() && job.step().equals(StepName.PREPARE.toString())
                    ? build.layout().installs()
                    : "",
                build.layout().downloads())
            .filter(path -> !path.isEmpty())
            .map(Mount::of)
            .toList();
    String start = ContainerRuntime.SCRATCH + (warmTreeKind().isPresent() ? "" : "/source");
    return new Launcher(build.context(), build.images())
        .launching(script, job, mounts, isInPlace() ? source : start, files)
        .set("trtllm_source", source)
        .set("trtllm_changes", Input.CHANGES.find(job).orElse(null))
        .set("trtllm_commit", Input.COMMIT.find(job).orElse(null))
        .set("trtllm_ccache", ccache())
        .set("trtllm_downloads", build.layout().downloads())
        .set("trtllm_archive", build.preparedArchive())
        .include(SourceTree.FUNCTIONS)
        .include(NODE_FUNCTIONS);
  }

  Map<String, String> secrets(Facts facts) throws PlanStopped {
    Map<String, String> secrets = build.context().environment().secrets(facts);
    secrets.putAll(build.images().secretsForStart(job, facts));
    return secrets;
  }

  /** A script that names its own failure may name the fix too. */
  static Verdict withReportedHint(Verdict verdict, Outcome outcome) {
    String hint = outcome.outputs().get("hint");
    return hint != null
            && verdict instanceof Verdict.Fail failed
            && failed.failure().reason().toString().equals(outcome.outputs().get("failure"))
        ? new Verdict.Fail(failed.failure().hinting(hint), failed.remedy())
        : verdict;
  }

  private Script.Bound withChecks(Script script) {
    BuildFlags flags = build.flags();
    return build
        .context()
        .script(script, job)
        .set("trtllm_architectures", flags.architectures())
        .set("trtllm_wheel_wanted", flags.makesWheel())
        .set("trtllm_out_of_tree", flags.isOutOfTree())
        .set("trtllm_keep_stubs", flags.skipsStubs())
        .include(CHECKS);
  }

  /**
   * The flag that puts the build directory into the job's scratch directory, if it goes there. A
   * prepared one must, so that no other build of the checkout can touch it between the two jobs.
   */
  private String scratchFlag() {
    boolean hasRoot = features().contains(BuildFlags.BUILD_ROOT);
    if (build.isOffline()) {
      return hasRoot ? BuildFlags.BUILD_ROOT : BuildFlags.BUILD_DIR;
    }
    return hasRoot
            && isInPlace()
            && build.context().inherited().scratchDir() != null
            && !build.flags().choosesOwnBuildDirectory()
        ? BuildFlags.BUILD_ROOT
        : "";
  }

  private String ccache() {
    return build.flags().usesCcache() ? build.layout().ccache() : "";
  }

  private SourceTree tree() {
    return SourceTree.of(Inputs.of(job));
  }
}
