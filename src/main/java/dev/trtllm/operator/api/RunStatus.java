package dev.trtllm.operator.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.ResourcePart;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The status of both kinds of run. */
@ResourcePart
@RecordBuilder
public record RunStatus(
    @JsonPropertyDescription(
            "Pending or Running, as the current job is; then for good Succeeded, Failed, Cancelled"
                + " or Skipped.")
        @Nullable Phase phase,
    @JsonPropertyDescription("Why it waits or failed, as one stable word.") @Nullable String reason,
    @JsonPropertyDescription("What is going on, and what to do about it.") @Nullable String message,
    @JsonPropertyDescription(
            "Succeeded (Unknown until the end), Finished (True after any end), and Stalled (True"
                + " while it needs a person).")
        List<Condition> conditions,
    @JsonPropertyDescription("The generation of the spec that this status describes.")
        @Nullable Long observedGeneration,
    @JsonPropertyDescription("The id in the name of the run's directory.") @Nullable String runId,
    @JsonPropertyDescription("The id of the current Slurm job.") @Nullable String jobId,
    @JsonPropertyDescription("The current job's log on the cluster.") @Nullable String logPath,
    @JsonPropertyDescription(
            "A link to the logs, if the SlurmCluster has serveFiles. Whoever has it can read them.")
        @Nullable String logUrl,
    @JsonPropertyDescription("When the first job started.") @Nullable Instant startTime,
    @JsonPropertyDescription("When the run ended.") @Nullable Instant completionTime,
    @JsonPropertyDescription("When Slurm expects the pending job to start.")
        @Nullable Instant estimatedStartTime,
    @JsonPropertyDescription("From start to end, such as 1h2m. Set at the end.")
        @Nullable String duration,
    @JsonPropertyDescription("Each Slurm job of the run, oldest first.") List<JobStatus> jobs,
    @JsonPropertyDescription("How far the run has come.") @Nullable Progress progress,
    @JsonPropertyDescription("The container image that was chosen.") @Nullable Image image,
    @JsonPropertyDescription("What explains a failure.") @Nullable Failure failure,
    @JsonPropertyDescription("What a build made.") @Nullable Result result,
    @JsonPropertyDescription(
            "For a build with a channel label: up to 100 runs that need it to succeed and have not"
                + " succeeded themselves. One that is deleted stays listed.")
        List<Test> unpassedTests,
    @JsonPropertyDescription("When the run's files were removed from the cluster, or found gone.")
        @Nullable Instant filesRemovedTime,
    @JsonPropertyDescription("The SlurmCluster's settings as they were when the run started.")
        @Nullable InheritedSettings inherited) {
  public static final String SUCCEEDED = "Succeeded";
  public static final String FINISHED = "Finished";
  public static final String STALLED = "Stalled";

  public static final RunStatus NEW = RunStatusBuilder.builder().build();

  /** How far a run has come. */
  @ResourcePart
  public record Progress(
      @JsonPropertyDescription("The stage, such as Fetching, Configuring, Compiling or Packaging.")
          @Nullable String stage,
      @JsonPropertyDescription(
              "Make's or Ninja's count. It never falls within a stage, and says little of the time"
                  + " left.")
          @Nullable Integer percent,
      @JsonPropertyDescription("The progress in a few words.") String summary,
      @JsonPropertyDescription("When the log last grew, once that is more than five minutes ago.")
          @Nullable Instant silentSince,
      @JsonPropertyDescription("An array's tasks, over all attempts.")
          @Nullable TaskCounts tasks) {}

  /** An image, and how it was arrived at. */
  @ResourcePart
  public record Image(
      @JsonPropertyDescription("The file or registry reference.") String reference,
      @JsonPropertyDescription("Why this one.") String reason) {}

  /** What explains a failure. */
  @ResourcePart
  public record Failure(
      @JsonPropertyDescription("The lines of the log that explain it: at most 4 KiB.")
          @Nullable String excerpt,
      @JsonPropertyDescription("What to change.") String hint) {}

  /** What a build made. */
  @ResourcePart
  @RecordBuilder
  public record Result(
      @JsonPropertyDescription("The wheel's path on the cluster.") @Nullable String wheel,
      @JsonPropertyDescription(
              "A link to the wheel, if the SlurmCluster has serveFiles. Whoever has it can read the"
                  + " logs too.")
          @Nullable String url,
      @JsonPropertyDescription("Its SHA-256.") @Nullable String sha256,
      @JsonPropertyDescription("Its size.") @Nullable Long sizeBytes,
      @JsonPropertyDescription("The commit that was built, if the source is a git checkout.")
          @Nullable String commit,
      @JsonPropertyDescription("Whether tracked files differed from that commit.")
          @Nullable Boolean dirty,
      @JsonPropertyDescription("The image that it was built in, as the runtime was given it.")
          @Nullable String image,
      @JsonPropertyDescription("The directory that the wheel is installed in, if install is set.")
          @Nullable String installation,
      @JsonPropertyDescription("The GPU architectures that were asked for.")
          List<String> cudaArchitectures,
      @JsonPropertyDescription("The share of compiler calls that ccache answered.")
          @Nullable Integer ccacheHitPercent,
      @JsonPropertyDescription("The namespace and name of the build whose wheel was taken.")
          @Nullable String reusedFrom,
      @JsonPropertyDescription("The SHA-256 of the unpacked patch that was applied to the commit.")
          @Nullable String patchSha256,
      @JsonPropertyDescription(
              "The build whose binaries were packed with this one's Python: its name, after its"
                  + " namespace if that is another.")
          @Nullable String binariesFrom,
      @JsonPropertyDescription(
              "Why a build with reuseBinaries compiled, such as the file that differed.")
          @Nullable String compileReason) {
    public Result {
      cudaArchitectures = Api.orEmpty(cudaArchitectures);
    }

    /** Empty unless the wheel is described in full. A job wrote this, so its form is checked. */
    public Optional<Wheel> wheelFile() {
      return wheel == null || sha256 == null || sizeBytes == null
          ? Optional.empty()
          : Optional.of(new Wheel(wheel, sha256, sizeBytes))
              .filter(
                  file ->
                      file.name().matches("\\w[\\w.+!-]*\\.whl")
                          && file.sha256().matches("[0-9a-f]{64}"));
    }
  }

  /** The wheel of a {@link Result}. */
  public record Wheel(String path, String sha256, long size) {
    public String name() {
      return path.substring(path.lastIndexOf('/') + 1);
    }
  }

  /** A run that needs a build to succeed. */
  @ResourcePart
  public record Test(
      @JsonPropertyDescription("Its kind and name.") String run,
      @JsonPropertyDescription("Its resource's uid.") String uid) {}

  /** An entry of {@code jobs}, with what an earlier status said of it unless it is new. */
  public record JobChange(Optional<JobStatus> before, JobStatus after) {}

  public RunStatus {
    conditions = Api.orEmpty(conditions);
    jobs = Api.orEmpty(jobs);
    unpassedTests = Api.orEmpty(unpassedTests);
  }

  /** When the run ended, by the operator's clock. */
  public Optional<Instant> finishedAt() {
    return Condition.find(conditions, FINISHED)
        .filter(Condition::holds)
        .map(Condition::lastTransitionTime);
  }

  /** A sentence on a file of this run, such as "The wheel", that is not on the cluster. */
  public String whyMissing(String what) {
    return filesRemovedTime == null
        ? what + " is no longer on the cluster, or is on a disk that the login node does not see."
        : what
            + " is no longer on the cluster: the run's files were removed at "
            + filesRemovedTime
            + ".";
  }

  public Optional<Wheel> wheel() {
    return Optional.ofNullable(result).flatMap(Result::wheelFile);
  }

  public boolean hasFinished() {
    return phase != null && phase.isFinal();
  }

  public boolean needsPerson() {
    return Condition.holds(conditions, STALLED);
  }

  public Optional<JobStatus> lastJob() {
    return jobs.isEmpty() ? Optional.empty() : Optional.of(jobs.get(jobs.size() - 1));
  }

  /** The job that is not over yet. There is at most one. */
  public Optional<JobStatus> currentJob() {
    return hasFinished() ? Optional.empty() : lastJob().filter(job -> !job.hasEnded());
  }

  public List<JobChange> jobChangesSince(RunStatus before) {
    return IntStream.range(0, jobs.size())
        .mapToObj(i -> new JobChange(before.jobs.stream().skip(i).findFirst(), jobs.get(i)))
        .filter(change -> !change.before().equals(Optional.of(change.after())))
        .toList();
  }
}
