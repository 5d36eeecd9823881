package dev.trtllm.operator.trtllm;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.ContainerOptions;
import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.InstallOptions;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.RunStatusResultBuilder;
import dev.trtllm.operator.api.SlurmOptions;
import dev.trtllm.operator.attempt.LogReader;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.container.ContainerRuntime;
import dev.trtllm.operator.container.ImageReference;
import dev.trtllm.operator.container.Mount;
import dev.trtllm.operator.run.Failure;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.sizing.JobSizer;
import dev.trtllm.operator.sizing.Workload;
import dev.trtllm.operator.step.ExecLimits;
import dev.trtllm.operator.step.ImageResolver;
import dev.trtllm.operator.step.Launcher;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.text.Printable;
import dev.trtllm.operator.text.Script;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the jobs that install a build's wheel share: their scripts, and what they report. */
record Installation(Build build, InstallOptions options) {
  /** The script that installs, on the node. */
  static final String SCRIPT = "install.sh";

  private static final String TASK = "install-task.sh";
  private static final Script ON_NODE = Script.load(Installation.class, SCRIPT);
  private static final Script IN_CONTAINER = Script.load(Installation.class, TASK);
  private static final Script FUNCTIONS = Script.load(Installation.class, "install-node.sh");
  static final Map<String, String> PROGRAMS =
      Stream.of("install_requirements.py", "install_wheel.py", "python_startup.py")
          .collect(
              Collectors.toMap(name -> name, name -> Script.load(Installation.class, name).text()));

  /** These choose the nodes, and mean nothing in another partition. */
  private static final Set<String> PLACE =
      Set.of("partition", "qos", "reservation", "constraint", "nodelist");

  private static final Set<String> ALWAYS_INHERITED = Set.of("account", "wckey", "exclude");

  /** What a job is to do beyond unpacking the wheel. */
  enum Work {
    /** On a transfer node, for compute nodes without internet. */
    DOWNLOAD,
    INSTALL,
    INSTALL_AND_TEST
  }

  List<String> test() {
    return options.testOrDefault();
  }

  String directory() {
    return build.layout().installation(build.context().run().directory(build.workDir()));
  }

  void validate() throws PlanStopped {
    if (!build.flags().makesWheel()) {
      throw PlanStopped.invalid("install needs a wheel, so remove either it or build.skipWheel.");
    }
    if (slurmOptions(1).has("array")) {
      throw PlanStopped.invalid(
          "install.slurm.extraArgs: the test is one task, so --array does not apply. Use a"
              + " SlurmJob.");
    }
    ExecLimits.checkArguments("install.test", test());
  }

  /** The options of the install block alone. */
  SbatchOptions ownOptions(int gpus) throws PlanStopped {
    return SbatchOptions.of(
        requireNonNullElse(options.slurm(), SlurmOptions.NONE), gpus, "spec.install.slurm");
  }

  /** The test goes where the compile goes, on the same type of GPU, but is not as large. */
  SbatchOptions slurmOptions(int gpus) throws PlanStopped {
    SbatchOptions own = ownOptions(gpus);
    SbatchOptions compile = build.compileOptions();
    boolean samePlace =
        !own.has("partition") || own.get("partition").equals(compile.get("partition"));
    Optional<String> type =
        compile
            .gpuType()
            .filter(
                any ->
                    samePlace
                        && own.gpuType().isEmpty()
                        && (own.mentionsGpus() || !test().isEmpty()));
    int count = own.mentionsGpus() ? own.gpus() : gpus;
    boolean byCount = !own.mentionsGpus() || own.get("gres").equals(Optional.of("gpu:" + count));
    return own.with(
            "gres",
            type.filter(any -> byCount).map(name -> "gpu:" + name + ":" + count).orElse(null))
        .over(
            compile.only(
                name -> ALWAYS_INHERITED.contains(name) || (samePlace && PLACE.contains(name))))
        .over(
            SbatchOptions.NONE.with(
                "job-name", "trtllm-install." + build.context().inherited().user()));
  }

  Workload workload() {
    return test().isEmpty() ? Workload.INSTALL.withoutGpus() : Workload.INSTALL;
  }

  JobSizer sizer() {
    return new JobSizer(workload(), this::slurmOptions, null);
  }

  /** {@link #SCRIPT} and what it needs. Without {@link Input#WHEEL}, its argument is the wheel. */
  Map<String, String> files(JobStatus job, Work work) {
    Map<String, String> files = new TreeMap<>(PROGRAMS);
    files.put(
        TASK,
        inContainer(
                build.context().script(IN_CONTAINER, job),
                build,
                job,
                build.isOffline() && work != Work.DOWNLOAD)
            .set("trtllm_env", build.context().environment().plain())
            .set("trtllm_own_home", build.images().usesContainer())
            .set("trtllm_downloads", build.layout().downloads())
            .set("trtllm_installation", directory())
            .set("trtllm_test", work == Work.INSTALL_AND_TEST ? test() : List.of())
            .text());
    List<Mount> mounts =
        Stream.concat(
                Stream.of(
                        ContainerRuntime.SCRATCH,
                        build.layout().installs(),
                        build.layout().downloads())
                    .map(Mount::of),
                Input.WHEEL.find(job).stream().map(Mount::directoryOf))
            .toList();
    Script.Bound script =
        new Launcher(build.context(), build.images())
            .launching(ON_NODE, TASK, job, mounts, ContainerRuntime.SCRATCH, files);
    files.put(
        SCRIPT,
        onNode(script, build, job, work == Work.DOWNLOAD)
            .set("trtllm_wheel", Input.WHEEL.find(job).orElse(null))
            .set("trtllm_commit", Input.COMMIT.find(job).orElse(null))
            .set("trtllm_changes", Input.CHANGES.find(job).orElse(null))
            .include(SourceTree.FUNCTIONS)
            .set("trtllm_installation", directory())
            .text());
    return files;
  }

  /** Adds the functions of {@code install-node.sh}. {@code savesImage} is for a transfer node. */
  static Script.Bound onNode(Script.Bound script, Build build, JobStatus job, boolean savesImage) {
    boolean pulls =
        build.images().pullsOnNode()
            && build.images().options().pullPolicy() != ContainerOptions.PullPolicy.NEVER;
    return script
        .set("trtllm_installs", build.layout().installs())
        .set("trtllm_downloads", build.layout().downloads())
        .set("trtllm_images", build.layout().images())
        .set("trtllm_source", Input.SOURCE.get(job))
        .set(
            "trtllm_pulled_image",
            savesImage && pulls ? ImageReference.dockerName(Input.IMAGE.get(job)) : null)
        .include(FUNCTIONS);
  }

  /** Adds what a call of {@code install_requirements.py} needs. */
  static Script.Bound inContainer(
      Script.Bound script, Build build, JobStatus job, boolean offline) {
    Inputs inputs = Inputs.of(job);
    List<String> words = new ArrayList<>();
    words.add(
        "--image="
            + ImageResolver.startable(inputs)
            + " "
            + inputs.find(Input.IMAGE_STAMP).orElse(""));
    if (offline) {
      words.add("--offline");
      inputs.find(Input.PREPARED_REQUIREMENTS).ifPresent(path -> words.add("--prepared=" + path));
    }
    return script.set("trtllm_installs", build.layout().installs()).set("trtllm_options", words);
  }

  /** Whether a job with these outputs has left nothing to do. */
  boolean isFinished(Map<String, String> outputs) {
    return installed(outputs) != null
        && (test().isEmpty() || "0".equals(outputs.get("testExitCode")));
  }

  /** The installation's directory, if the job has reported it as whole. */
  @Nullable String installed(Map<String, String> outputs) {
    return directory().equals(outputs.get("installation")) ? directory() : null;
  }

  RunStatus.@Nullable Result addTo(RunStatus.@Nullable Result result, Outcome outcome) {
    String installed = installed(outcome.outputs());
    return result == null || installed == null
        ? result
        : RunStatusResultBuilder.builder(result).installation(installed).build();
  }

  /** What the status says once {@link #isFinished}. */
  String success() {
    return test().isEmpty() ? "It is installed." : "It is installed, and its test passed.";
  }

  /** The test's own failure. One that was killed says nothing about the wheel. */
  Optional<Failure> failedTest(JobStatus job, Outcome outcome) {
    String code = outcome.outputs().getOrDefault("testExitCode", "0");
    if (Set.of("0", "137", "143").contains(code)
        || !outcome.state().equals("FAILED")
        || outcome.terminated()) {
      return Optional.empty();
    }
    Optional<LogReader.Clue> clue =
        outcome.clues().stream().filter(found -> found.rule() == LogReader.Clue.TEST).findFirst();
    String excerpt = clue.map(LogReader.Clue::excerpt).orElse(outcome.tail());
    String error =
        clue.map(LogReader.Clue::line)
            .filter(line -> !line.isEmpty())
            .map(line -> ": " + Printable.clip(line, 300))
            .orElse("");
    Failure failure =
        Failure.of(
            FailureReason.SMOKE_TEST_FAILED,
            "In job %s, the test `%s` exited with code %s%s."
                .formatted(
                    job.id(),
                    Printable.clip(String.join(" ", test()), 200),
                    code,
                    error.replaceFirst("\\.\\z", "")),
            excerpt);
    return Optional.of(
        excerpt != null && excerpt.contains("libcuda.so")
            ? failure.hinting(
                "The wheel is in status.result. The package needs a GPU's driver, so set"
                    + " install.slurm.partition to nodes that have GPUs, or install.test to [].")
            : failure);
  }
}
