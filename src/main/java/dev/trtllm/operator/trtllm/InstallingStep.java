package dev.trtllm.operator.trtllm;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.Step;
import dev.trtllm.operator.run.Verdict;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.text.Script;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A step that makes the wheel, whose job then installs and tests it too if it can, since each
 * further job is a wait in the queue. Only a failed test is final here. After any other trouble the
 * wheel is kept, and an {@link InstallStep} does the rest.
 */
record InstallingStep(Step makesWheel, Installation installation) implements Step {
  private static final Script BOTH = Script.load(InstallingStep.class, "then-install.sh");

  @Override
  public JobRequest request(JobStatus job, Facts facts) throws PlanStopped {
    Build build = installation.build();
    JobRequest own = makesWheel.request(job, facts);
    if (Input.ON_TRANSFER_NODES.find(job).isPresent()) {
      return own;
    }
    boolean tests = suitsTest(own, job, facts);
    if (!tests && !installation.test().isEmpty() && !build.isOffline()) {
      // The test's job can install, which saves starting the image twice.
      return own;
    }
    Map<String, String> files = new LinkedHashMap<>(own.files());
    files.put("wheel.sh", requireNonNull(files.get(JobRequest.ENTRY)));
    files.putAll(
        installation.files(
            job, tests ? Installation.Work.INSTALL_AND_TEST : Installation.Work.INSTALL));
    files.put(
        JobRequest.ENTRY,
        build
            .context()
            .script(BOTH, job)
            .set("trtllm_installation", installation.directory())
            .include(JobRequest.SUPERVISE)
            .text());
    Map<String, String> secrets = new BuildWheelScripts(build, job).secrets(facts);
    secrets.putAll(own.secrets());
    return new JobRequest(own.options(), files, secrets, own.workingDir());
  }

  /** Whether the job has the GPUs that the test would get, and all else that install.slurm sets. */
  private boolean suitsTest(JobRequest request, JobStatus job, Facts facts) throws PlanStopped {
    int gpus = installation.sizer().size(Inputs.NONE, facts).inputs().get(Input.GPUS);
    Set<String> place =
        gpus == 0 ? Set.of("partition") : Set.of("partition", "constraint", "nodelist");
    SbatchOptions own = installation.ownOptions(1);
    boolean onlyCounts = own.get("gres").orElse("none").matches("none|gpu:\\d+");
    return Input.GPUS.find(job).orElse(0) >= gpus
        && request
            .options()
            .containsAll(own.only(name -> !(name.equals("gres") && onlyCounts)).words())
        && request
            .options()
            .containsAll(installation.slurmOptions(1).only(place::contains).words());
  }

  @Override
  public WatchSpec watch(JobStatus job) {
    WatchSpec own = makesWheel.watch(job);
    return new WatchSpec(own.tasks(), own.logs(), true, () -> new InstallLog(own.reader().get()));
  }

  @Override
  public Verdict judge(JobStatus job, Outcome outcome, Facts facts) {
    Verdict verdict = makesWheel.judge(job, ofWheel(outcome), facts);
    if (!(verdict instanceof Verdict.Succeed made)) {
      return verdict;
    }
    if (installation.isFinished(outcome.outputs())) {
      return new Verdict.Succeed(made.message() + " " + installation.success(), made.result());
    }
    // Slurm may also cancel a job for its memory, which only the log's reader can tell.
    return makesWheel.judge(job, outcome, facts) instanceof Verdict.Cancelled cancelled
        ? cancelled
        : installation
            .failedTest(job, outcome)
            .<Verdict>map(failure -> new Verdict.Fail(failure, null))
            .orElse(verdict);
  }

  @Override
  public RunStatus.@Nullable Result result(
      RunStatus.@Nullable Result soFar, JobStatus job, Outcome outcome, Facts facts) {
    return hasWheel(outcome)
            && makesWheel.judge(job, ofWheel(outcome), facts) instanceof Verdict.Succeed made
        ? installation.addTo(made.result(), outcome)
        : soFar;
  }

  /** How the part of the job that makes the wheel ended. */
  private static Outcome ofWheel(Outcome outcome) {
    return hasWheel(outcome)
        ? new Outcome("COMPLETED", 0, "", outcome.outputs(), true, false, List.of(), null)
        : outcome;
  }

  private static boolean hasWheel(Outcome outcome) {
    return outcome.outputs().containsKey("wheelFinished");
  }

  @Override
  public Inputs handOver(JobStatus job) {
    return makesWheel.handOver(job).with(Input.INSTALLATION, installation.installed(job.outputs()));
  }

  @Override
  public String stage() {
    return makesWheel.stage();
  }

  @Override
  public Optional<Lock> lock(JobStatus job) {
    return makesWheel.lock(job);
  }
}
