package dev.trtllm.operator.trtllm;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Failure;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.Step;
import dev.trtllm.operator.run.Verdict;
import dev.trtllm.operator.step.ClueFinder;
import dev.trtllm.operator.step.CommonRules;
import dev.trtllm.operator.step.Diagnosis;
import dev.trtllm.operator.step.Rule;
import dev.trtllm.operator.step.StepContext;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A job of its own that installs the wheel, unless that is done, and tests it. As the Requirements
 * step it only installs, on a transfer node.
 */
record InstallStep(Installation installation, Installation.Work work) implements Step {
  private static final List<Rule> PIP =
      List.of(
          Rule.of(
              FailureReason.INSTALL_FAILED,
              "The wheel is in status.result. Set container.image to the devel image of this"
                  + " source's version, or for the runtime None, make python3 with pip available"
                  + " through the SlurmCluster's setup.",
              "No module named pip",
              "No module named 'pip'",
              "python3: command not found"),
          CommonRules.rule(FailureReason.PERMISSION_DENIED, "[Errno 13] Permission denied"),
          CommonRules.rule(FailureReason.INSTALL_FAILED, "ERROR: "));

  @Override
  public JobRequest request(JobStatus job, Facts facts) throws PlanStopped {
    Build build = installation.build();
    Map<String, String> files = installation.files(job, work);
    files.put(JobRequest.ENTRY, requireNonNull(files.remove(Installation.SCRIPT)));
    return build
        .context()
        .request(
            job,
            downloads()
                ? build.context().transferOptions("requirements", build.compileOptions())
                : installation.slurmOptions(1),
            files,
            new BuildWheelScripts(build, job).secrets(facts));
  }

  @Override
  public WatchSpec watch(JobStatus job) {
    return StepContext.watch(job, true, () -> new InstallLog(new ClueFinder(rules())));
  }

  @Override
  public Verdict judge(JobStatus job, Outcome outcome, Facts facts) {
    if (outcome.completed()) {
      return completed(job, outcome);
    }
    Optional<Failure> failedTest = installation.failedTest(job, outcome);
    if (failedTest.isPresent()) {
      return new Verdict.Fail(failedTest.get(), null);
    }
    boolean testing = outcome.outputs().containsKey("testExitCode");
    Verdict verdict =
        new Diagnosis(
                rules(),
                testing ? FailureReason.SMOKE_TEST_FAILED : FailureReason.INSTALL_FAILED,
                downloads() ? Diagnosis.TRANSFER : "install.slurm")
            .of(job, outcome, facts);
    if (verdict instanceof Verdict.Fail failed
        && failed.failure().reason() == FailureReason.NETWORK_UNAVAILABLE
        && !downloads()) {
      return new Verdict.Fail(
          failed
              .failure()
              .hinting(
                  "If the compute nodes have no internet but the transfer nodes do, set the"
                      + " SlurmCluster's offline to true. "
                      + failed.failure().hint()),
          failed.remedy());
    }
    return verdict;
  }

  private Verdict completed(JobStatus job, Outcome outcome) {
    if (installation.isFinished(outcome.outputs())) {
      return new Verdict.Succeed(
          "The wheel is " + Input.WHEEL.get(job) + ". " + installation.success(), null);
    }
    return downloads() && installation.installed(outcome.outputs()) != null
        ? new Verdict.Proceed()
        : Verdict.failed(
            FailureReason.OUTCOME_UNKNOWN,
            "Job "
                + job.id()
                + " completed without reporting that it installed and tested the wheel.");
  }

  @Override
  public RunStatus.@Nullable Result result(
      RunStatus.@Nullable Result soFar, JobStatus job, Outcome outcome, Facts facts) {
    return installation.addTo(soFar, outcome);
  }

  @Override
  public Inputs handOver(JobStatus job) {
    return Inputs.of(job)
        .with(Input.INSTALLATION, installation.installed(job.outputs()))
        .with(Input.DOCKER_IMAGE, job.outputs().get("dockerImage"));
  }

  @Override
  public String stage() {
    return InstallLog.INSTALLING;
  }

  private boolean downloads() {
    return work == Installation.Work.DOWNLOAD;
  }

  private List<Rule> rules() {
    return CommonRules.concat(
        CommonRules.KILLED,
        CommonRules.starting(installation.build().images().pullsOnNode()),
        CommonRules.NETWORK,
        PIP);
  }
}
