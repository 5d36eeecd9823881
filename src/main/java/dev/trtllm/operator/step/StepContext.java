package dev.trtllm.operator.step;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.EnvVar;
import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunSpec;
import dev.trtllm.operator.api.SlurmOptions;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.LogReader;
import dev.trtllm.operator.attempt.WatchSpec;
import dev.trtllm.operator.attempt.WorkDirLayout;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.RunIdentity;
import dev.trtllm.operator.text.Script;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** What every step of one run is given: the run, and what it took from its cluster. */
public record StepContext(RunIdentity run, RunSpec spec, InheritedSettings inherited) {
  private static final String LOG = "/slurm.log";
  private static final Script PRELUDE = Script.load(StepContext.class, "prelude.sh");

  /** The run's own slurm block over {@code between} over the cluster's defaults. */
  public SbatchOptions options(SbatchOptions between, int defaultGpus) throws PlanStopped {
    return SbatchOptions.of(spec.slurmOrNone(), defaultGpus, "spec.slurm")
        .over(between)
        .over(
            SbatchOptions.of(inherited.slurm(), defaultGpus, "The SlurmCluster's defaults.slurm"));
  }

  /**
   * Options for a job that moves data. It shares the run's account, and with no partition of its
   * own, the run's partition and QoS, as those are known to be open to us.
   */
  public SbatchOptions transferOptions(String verb, SbatchOptions main) throws PlanStopped {
    SbatchOptions transfer =
        SbatchOptions.of(
            requireNonNullElse(inherited.transfer(), SlurmOptions.NONE),
            1,
            "The SlurmCluster's transfer");
    return transfer
        .over(
            main.only(
                name ->
                    name.equals("account")
                        || (!transfer.has("partition")
                            && Set.of("partition", "qos", "reservation").contains(name))))
        .over(SbatchOptions.NONE.with("job-name", "trtllm-" + verb + "." + inherited.user()));
  }

  /** The request for a job of ours with one task, whose log is in its own directory. */
  public JobRequest request(
      JobStatus job,
      SbatchOptions options,
      Map<String, String> files,
      Map<String, String> secrets) {
    SbatchOptions fixed =
        SbatchOptions.NONE
            .with("nodes", 1)
            .with("ntasks", 1)
            .with("output", log(job))
            .with("open-mode", "append")
            .with("export", "ALL");
    SbatchOptions ours =
        fixed.over(
            StoredSize.applyTo(options, job)
                .only(
                    name -> !Set.of("error", "array", "ntasks-per-node", "chdir").contains(name)));
    return new JobRequest(avoidingFailedNodes(ours, job).words(), files, secrets, null);
  }

  public static SbatchOptions avoidingFailedNodes(SbatchOptions options, JobStatus job) {
    // Slurm refuses a node that is both required and excluded.
    return options.has("nodelist")
        ? options
        : options.adding("exclude", Input.AVOID_NODES.find(job).orElse(null));
  }

  public static String log(JobStatus job) {
    return job.directory() + LOG;
  }

  public static WatchSpec watch(JobStatus job, boolean follow, Supplier<LogReader> reader) {
    return new WatchSpec(null, List.of(log(job)), follow, reader);
  }

  /** Starts a script of a step, with the functions of {@code prelude.sh} and what they need. */
  public Script.Bound script(Script script, JobStatus job) {
    return script
        .bind()
        .set("trtllm_directory", job.directory())
        .set("trtllm_scratch_dir", inherited.scratchDir())
        .set("trtllm_shared_scratch", layout().scratch())
        .include(PRELUDE);
  }

  public WorkDirLayout layout() {
    return new WorkDirLayout(inherited.workDir());
  }

  public Environment environment() {
    return new Environment(EnvVar.merge(inherited.env(), spec.env()));
  }
}
