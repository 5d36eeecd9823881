package dev.trtllm.operator.step;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.container.ContainerRuntime;
import dev.trtllm.operator.container.Mount;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.text.Script;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Starts a bash script on each task of a job: through srun, in the run's container if it has one.
 */
public record Launcher(StepContext context, ImageResolver images) {
  private static final Script LAUNCH = Script.load(Launcher.class, "launch.sh");

  /** The script that runs in the container. */
  public static final String TASK = "task.sh";

  /**
   * Gives a step's script the function {@code trtllm_launch}, and adds the files that it needs.
   *
   * @param mounts besides the user's own and the job's directory
   */
  public Script.Bound launching(
      Script script, JobStatus job, List<Mount> mounts, String workDir, Map<String, String> files) {
    return launching(script, TASK, job, mounts, workDir, files);
  }

  /** The same for a job with several tasks' scripts, of which this one starts {@code task}. */
  public Script.Bound launching(
      Script script,
      String task,
      JobStatus job,
      List<Mount> mounts,
      String workDir,
      Map<String, String> files) {
    List<Mount> all = new ArrayList<>(images.mounts());
    all.addAll(mounts);
    all.add(Mount.of(job.directory()));
    ContainerRuntime.Start start =
        images
            .runtime()
            .start(
                new ContainerRuntime.Container(
                    ImageResolver.startable(Inputs.of(job)),
                    Mount.arrange(all),
                    workDir,
                    images.pull(),
                    job.directory(),
                    job.doesMainStep() && Boolean.TRUE.equals(context.inherited().offline()),
                    Input.DOCKER_IMAGE
                        .find(job)
                        .map(id -> new ContainerRuntime.SavedImage(id, context.layout().images()))
                        .orElse(null)));
    files.putAll(start.files());
    return context
        .script(script, job)
        .set("trtllm_srun_flags", start.srunFlags())
        .set("trtllm_prefix", start.prefix())
        .set("trtllm_task", task)
        .set("trtllm_srun_filters", images.runtime().startsInSrun())
        .include(ContainerRuntime.LOGIN_VARIABLES)
        .include(JobRequest.SUPERVISE)
        .include(LAUNCH);
  }
}
