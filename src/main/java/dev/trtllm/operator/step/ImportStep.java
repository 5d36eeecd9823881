package dev.trtllm.operator.step;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.container.ContainerRuntime;
import dev.trtllm.operator.jobs.JobRequest;
import dev.trtllm.operator.jobs.Outcome;
import dev.trtllm.operator.jobs.Watch;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Halt;
import dev.trtllm.operator.run.Step;
import dev.trtllm.operator.run.Verdict;
import dev.trtllm.operator.text.Script;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Turns a registry image into a file, once for all the runs that want it. */
public record ImportStep(ImageSupply images, MainOptions main) implements Step {
  public static final String NAME = "Import";

  private static final Script IMPORT = Script.load(ImportStep.class, "import.sh");

  /** The options of the job that the image is for, which has the account to charge. */
  @FunctionalInterface
  public interface MainOptions {
    SbatchOptions get() throws Halt;
  }

  @Override
  public JobRequest request(JobStatus job, Facts facts) throws Halt {
    Setting setting = images.setting();
    ContainerRuntime.Importer importer = images.runtime().importer().orElseThrow();
    String script =
        setting
            .script(IMPORT, job)
            .set("trtllm_file", job.input(ImageSupply.FILE))
            .set("trtllm_stamp", job.inputs().get(ImageSupply.STAMP))
            .set("trtllm_env", images.environmentOutside().plain())
            .include(ImageSupply.CHECKS)
            .include(
                new Script(
                    importer
                        .script()
                        .apply(
                            ImageSupply.reference(job.input(IMAGE)), job.input(ImageSupply.CPU))))
            .text();
    Map<String, String> secrets = images.environmentOutside().secrets(facts);
    secrets.putAll(images.registryLogin(job, facts));
    return setting.request(
        job,
        setting.transferOptions("import", main.get()),
        Map.of(JobRequest.ENTRY, script),
        secrets);
  }

  @Override
  public Watch watch(JobStatus job) {
    return Setting.watch(job, false, () -> new ClueFinder(CommonRules.IMPORT));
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
        new Lock(job.input(ImageSupply.FILE), "ImageImporting", "importing " + job.input(IMAGE)));
  }

  /** The inputs for the step after an import. */
  public static Map<String, String> imported(JobStatus job) {
    Map<String, String> inputs = new TreeMap<>(job.inputs());
    inputs.put(ImageSupply.STAMP, job.outputs().getOrDefault("stamp", ""));
    inputs.remove(Step.AVOID);
    return inputs;
  }
}
