package dev.trtllm.operator.step;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.PlanStopped;
import java.util.Map;

/** A job on the transfer partition that logs in to the image's registry. */
final class RegistryJob {
  private RegistryJob() {}

  static JobRequest request(
      ImageResolver images,
      JobStatus job,
      Facts facts,
      String script,
      String name,
      ImportStep.MainOptions main)
      throws PlanStopped {
    StepContext context = images.context();
    Map<String, String> secrets = images.environmentOutside().secrets(facts);
    secrets.putAll(images.registryLogin(job, facts));
    return context.request(
        job, context.transferOptions(name, main.get()), Map.of(JobRequest.ENTRY, script), secrets);
  }
}
