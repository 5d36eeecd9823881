package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.Step;
import dev.trtllm.operator.run.Verdict;
import dev.trtllm.operator.step.ClueFinder;
import dev.trtllm.operator.step.Diagnosis;
import dev.trtllm.operator.step.Launcher;
import dev.trtllm.operator.step.Rule;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.step.StepContext;
import dev.trtllm.operator.text.Script;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * For compute nodes without internet: runs build_wheel.py up to the compile on a transfer node,
 * downloads what it would download later, and leaves all of that as one archive.
 */
record PrepareStep(Build build) implements Step {
  private static final Script ON_NODE = Script.load(PrepareStep.class, "prepare.sh");
  private static final Script IN_CONTAINER = Script.load(PrepareStep.class, "prepare-task.sh");
  private static final Script DOWNLOAD = Script.load(PrepareStep.class, "download_wheels.py");

  /** Any other variable may name a directory that Slurm removes when this job ends. */
  private static final Pattern VARIES_BY_JOB = Pattern.compile("\\$(?!(USER|LOGNAME|HOME)\\b)");

  /** Compile empties this directory, so it must be nothing but a job's scratch directory. */
  private static final Pattern SCRATCH = Pattern.compile("/[\\w.+@=/-]*trtllm-\\d+");

  SbatchOptions options() throws PlanStopped {
    return build.context().transferOptions("prepare", build.compileOptions());
  }

  @Override
  public JobRequest request(JobStatus job, Facts facts) throws PlanStopped {
    BuildWheelScripts shared = new BuildWheelScripts(build, job);
    Map<String, String> files = shared.files(true);
    files.put("download_wheels.py", DOWNLOAD.text());
    files.putAll(build.installs() ? Installation.PROGRAMS : Map.of());
    boolean clean = Boolean.TRUE.equals(build.options().clean());
    files.put(
        Launcher.TASK,
        Installation.inContainer(
                shared.task(IN_CONTAINER, build.flags().words(shared.features(), clean)),
                build,
                job,
                false)
            .set("trtllm_will_install", build.installs())
            .set("trtllm_in_place", shared.isInPlace())
            .text());
    String scratchDir = build.context().inherited().scratchDir();

    Script.Bound onNode =
        Installation.onNode(shared.onNode(ON_NODE, files), build, job, true)
            .set("trtllm_jobs", "")
            .set("trtllm_cpu", Input.PREPARED_CPU.find(job).orElse(null));
    if (scratchDir != null && VARIES_BY_JOB.matcher(scratchDir).find()) {
      onNode.set("trtllm_scratch_dir", "");
    }
    files.put(JobRequest.ENTRY, onNode.text());
    return build.context().request(job, options(), files, shared.secrets(facts));
  }

  @Override
  public WatchSpec watch(JobStatus job) {
    return StepContext.watch(job, false, () -> new ClueFinder(rules()));
  }

  @Override
  public Verdict judge(JobStatus job, Outcome outcome, Facts facts) {
    if (outcome.completed()) {
      return SCRATCH.matcher(outcome.outputs().getOrDefault("preparedScratch", "")).matches()
          ? new Verdict.Proceed()
          : Verdict.failed(
              FailureReason.OUTCOME_UNKNOWN,
              "Job " + job.id() + " completed without reporting what it prepared.");
    }
    Verdict verdict =
        new Diagnosis(rules(), FailureReason.CONFIGURE_ERROR, Diagnosis.TRANSFER)
            .of(job, outcome, facts);
    if (verdict instanceof Verdict.Fail failed) {
      String hint =
          switch (failed.failure().reason()) {
            case NETWORK_UNAVAILABLE ->
                "Set the SlurmCluster's transfer.partition to nodes that have internet, or set"
                    + " HTTPS_PROXY or a mirror in env.";
            case OUT_OF_MEMORY -> "Raise the SlurmCluster's transfer.memory.";
            default -> failed.failure().hint();
          };
      verdict = new Verdict.Fail(failed.failure().hinting(hint), failed.remedy());
    }
    return BuildWheelScripts.withReportedHint(verdict, outcome);
  }

  @Override
  public Inputs handOver(JobStatus job) {
    return Inputs.of(job)
        .with(Input.PREPARED_SCRATCH, job.outputs().get("preparedScratch"))
        .with(Input.PREPARED_CPU, job.outputs().get("preparedCpu"))
        .with(Input.PREPARED_REQUIREMENTS, job.outputs().get("preparedRequirements"))
        .with(Input.DOCKER_IMAGE, job.outputs().get("dockerImage"));
  }

  @Override
  public String stage() {
    return "Preparing";
  }

  @Override
  public Optional<Lock> lock(JobStatus job) {
    return new BuildWheelScripts(build, job).lock();
  }

  private List<Rule> rules() {
    return BuildRules.of(build.images().pullsOnNode(), true);
  }
}
