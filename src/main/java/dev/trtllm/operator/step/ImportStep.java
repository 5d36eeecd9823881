package dev.trtllm.operator.step;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
import dev.trtllm.operator.container.ContainerRuntime;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.Step;
import dev.trtllm.operator.run.Verdict;
import dev.trtllm.operator.text.Script;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Turns a registry image into a file, once for all the runs that want it. */
public record ImportStep(ImageResolver images, MainOptions main) implements Step {
  public static final String NAME = "Import";

  private static final Script IMPORT = Script.load(ImportStep.class, "import.sh");

  /** The options of the job that the image is for, which has the account to charge. */
  @FunctionalInterface
  public interface MainOptions {
    SbatchOptions get() throws PlanStopped;
  }

  @Override
  public JobRequest request(JobStatus job, Facts facts) throws PlanStopped {
    StepContext context = images.context();
    ContainerRuntime.Importer importer = images.runtime().importer().orElseThrow();
    String script =
        context
            .script(IMPORT, job)
            .set("trtllm_file", job.input(ImageResolver.FILE))
            .set("trtllm_stamp", job.inputs().get(ImageResolver.STAMP))
            .set("trtllm_env", images.environmentOutside().plain())
            .include(ImageResolver.CHECKS)
            .include(
                new Script(
                    importer
                        .script()
                        .apply(
                            ImageResolver.reference(job.input(IMAGE)),
                            job.input(ImageResolver.CPU))))
            .text();
    Map<String, String> secrets = images.environmentOutside().secrets(facts);
    secrets.putAll(images.registryLogin(job, facts));
    return context.request(
        job,
        context.transferOptions("import", main.get()),
        Map.of(JobRequest.ENTRY, script),
        secrets);
  }

  @Override
  public WatchSpec watch(JobStatus job) {
    return StepContext.watch(job, false, () -> new ClueFinder(CommonRules.IMPORT));
  }

  @Override
  public Verdict judge(JobStatus job, Outcome outcome, Facts facts) {
    return outcome.completed()
        ? new Verdict.Proceed()
        : new Diagnosis(CommonRules.IMPORT, FailureReason.IMAGE_IMPORT_FAILED, Diagnosis.TRANSFER)
            .of(job, outcome, facts);
  }

  @Override
  public String stage() {
    return "Importing";
  }

  @Override
  public Optional<Lock> lock(JobStatus job) {
    return Optional.of(
        new Lock(job.input(ImageResolver.FILE), "ImageImporting", "importing " + job.input(IMAGE)));
  }

  /** The inputs for the step after an import. */
  public static Map<String, String> imported(JobStatus job) {
    Map<String, String> inputs = new TreeMap<>(job.inputs());
    inputs.put(ImageResolver.STAMP, job.outputs().getOrDefault("stamp", ""));
    inputs.remove(Step.AVOID);
    return inputs;
  }
}
