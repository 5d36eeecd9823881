package dev.trtllm.operator.slurmjob;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.SlurmJobSpec;
import dev.trtllm.operator.attempt.WorkDirLayout;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.step.SbatchOptions;

/** Where a SlurmJob is submitted from, and where it starts. */
public final class WorkingDirectory {
  private WorkingDirectory() {}

  /**
   * For a new attempt. A relative path starts at the attempt's directory, which has no name yet.
   */
  static String choose(SlurmJobSpec spec, SbatchOptions options) {
    String submitted = requireNonNullElse(spec.workingDir(), WorkDirLayout.OWN_WORKING_DIR);
    return options.get("chdir").map(dir -> resolve(submitted, dir)).orElse(submitted);
  }

  /** Where sbatch runs. In format 1, the default was the attempt's directory itself. */
  static String submittedFrom(SlurmJobSpec spec, JobStatus job) {
    return requireNonNullElse(
        spec.workingDir(),
        Inputs.of(job).has(Input.WORKING_DIR)
            ? job.directory() + "/" + WorkDirLayout.OWN_WORKING_DIR
            : job.directory());
  }

  /** Where the job starts, which --chdir can change. */
  public static String of(SlurmJobSpec spec, JobStatus job) {
    return Input.WORKING_DIR
        .find(job)
        .map(dir -> resolve(job.directory(), dir))
        .orElseGet(() -> submittedFrom(spec, job));
  }

  static String resolve(String directory, String name) {
    return name.startsWith("/") ? name : InheritedSettings.normal(directory + "/" + name);
  }
}
