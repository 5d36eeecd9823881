package dev.trtllm.operator.step;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.StepName;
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
import java.util.List;
import java.util.Optional;

/** Turns a registry image into a file, once for all the runs that want it. */
public record ImportStep(ImageResolver images, MainOptions main) implements Step {

  private static final Script IMPORT = Script.load(ImportStep.class, "import.sh");

  /** The options of the job that the image is for, which has the account to charge. */
  @FunctionalInterface
  public interface MainOptions {
    SbatchOptions get() throws PlanStopped;
  }

  @Override
  public JobRequest request(JobStatus job, Facts facts) throws PlanStopped {
    String script =
        images
            .context()
            .script(IMPORT, job)
            .set("trtllm_file", Input.IMAGE_FILE.get(job))
            .set("trtllm_stamp", Input.IMAGE_STAMP.find(job).orElse(null))
            .set("trtllm_env", images.environmentOutside().plain())
            .include(ImageResolver.CHECKS)
            .include(images.registryFunctions(job))
            .text();
    return RegistryJob.request(images, job, facts, script, "import", main);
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
        new Lock(
            Input.IMAGE_FILE.get(job),
            "ImageImporting",
            "importing " + Input.IMAGE.get(job),
            true));
  }

  @Override
  public Inputs handOver(JobStatus job) {
    return Inputs.of(job).with(Input.IMAGE_STAMP, job.outputs().get("stamp"));
  }

  /** The partial file of a run's last job, if that was an import, which may have been killed. */
  public static List<String> leftovers(JobStatus last) {
    if (!last.step().equals(StepName.IMPORT.toString()) || last.id() == null) {
      return List.of();
    }
    String file = Input.IMAGE_FILE.get(last);
    String directory = file.substring(0, file.lastIndexOf('/'));
    String extension = file.substring(file.lastIndexOf('.'));
    return List.of(
        "%s/.trtllm-import-%s-%s%s".formatted(directory, last.id(), last.cluster(), extension));
  }
}
