package dev.trtllm.operator.step;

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
import dev.trtllm.operator.text.Script;
import java.util.Optional;

/** Asks the registry, for a {@link TagFallback}, which tag is to stand for a version. */
public record ResolveStep(ImageResolver images, ImportStep.MainOptions main) implements Step {
  private static final Script RESOLVE = Script.load(ResolveStep.class, "resolve.sh");

  @Override
  public JobRequest request(JobStatus job, Facts facts) throws PlanStopped {
    String script =
        images
            .context()
            .script(RESOLVE, job)
            .set("trtllm_record", Input.IMAGE_TAG_RECORD.get(job))
            .set("trtllm_pulls_on_node", images.pullsOnNode())
            .set("trtllm_env", images.environmentOutside().plain())
            .include(images.registryFunctions(job))
            .text();
    return RegistryJob.request(images, job, facts, script, "resolve", main);
  }

  @Override
  public WatchSpec watch(JobStatus job) {
    return StepContext.watch(job, false, () -> new ClueFinder(CommonRules.KILLED));
  }

  /** A build can do without the answer: it goes on with the version's own tag, which may exist. */
  @Override
  public Verdict judge(JobStatus job, Outcome outcome, Facts facts) {
    if (outcome.completed()) {
      return new Verdict.Proceed();
    }
    Verdict verdict =
        new Diagnosis(CommonRules.KILLED, FailureReason.NON_ZERO_EXIT, Diagnosis.TRANSFER)
            .of(job, outcome, facts);
    return verdict instanceof Verdict.Fail failed && failed.remedy() == null
        ? new Verdict.Proceed()
        : verdict;
  }

  @Override
  public Inputs handOver(JobStatus job) {
    return TagFallback.withTag(Inputs.of(job), job.outputs().getOrDefault("tag", ""))
        .with(Input.IMAGE_TAG_RECORD, null);
  }

  @Override
  public String stage() {
    return "Importing";
  }

  /** So that of many new builds, one asks and the others read its answer. */
  @Override
  public Optional<Lock> lock(JobStatus job) {
    return Optional.of(
        new Lock(
            Input.IMAGE_TAG_RECORD.get(job),
            "ImageImporting",
            "looking up " + Input.IMAGE.get(job),
            true));
  }
}
