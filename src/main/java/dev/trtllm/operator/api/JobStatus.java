package dev.trtllm.operator.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.ResourcePart;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One attempt at one step. It is written before anything is submitted. */
@ResourcePart
@RecordBuilder
public record JobStatus(
    @JsonPropertyDescription(
            "Fetch, Resolve, Import, Reuse, Repack, Prepare, Compile, Requirements or Install; for"
                + " a SlurmJob, Import or Run.")
        String step,
    @JsonPropertyDescription("Which attempt of that step this is, from 1.") int attempt,
    @JsonPropertyDescription("Its directory on the cluster.") String directory,
    @JsonPropertyDescription("Slurm's name for the cluster that it belongs to.") String cluster,
    @JsonPropertyDescription("What earlier steps and attempts settled for it.")
        Map<String, String> inputs,
    @JsonPropertyDescription(
            "What this attempt does differently from the one before, or has to do without.")
        @Nullable String note,
    @JsonPropertyDescription("The size that Slurm was asked for, and why.")
        @Nullable Request request,
    @JsonPropertyDescription("The Slurm job's id.") @Nullable String id,
    @JsonPropertyDescription(
            "Slurm's state for the job. REJECTED, WITHDRAWN and UNKNOWN are the operator's own.")
        @Nullable String state,
    @JsonPropertyDescription(
            "Set once it is over: Succeeded, Cancelled, or the reason for which it failed.")
        @Nullable String outcome,
    @JsonPropertyDescription("The nodes that it runs or ran on.") @Nullable String nodes,
    @JsonPropertyDescription("When Slurm accepted it, by the cluster's clock.")
        @Nullable Instant submitTime,
    @JsonPropertyDescription("When it first started, by the cluster's clock.")
        @Nullable Instant startTime,
    @JsonPropertyDescription("When it ended, by the cluster's clock.") @Nullable Instant endTime,
    @JsonPropertyDescription("Its exit code; 128 plus the signal's number if a signal ended it.")
        @Nullable Integer exitCode,
    @JsonPropertyDescription("How often Slurm started it again under the same id.")
        @Nullable Integer restarts,
    @JsonPropertyDescription("Its log. For an array, %a stands for the index.")
        @Nullable String logPath,
    @JsonPropertyDescription("Its standard error, if that goes to a file of its own.")
        @Nullable String errorLogPath,
    @JsonPropertyDescription("An array's tasks in this attempt.") @Nullable TaskCounts tasks,
    @JsonPropertyDescription("The editable settings that Slurm was last asked for.")
        Map<String, String> requested,
    @JsonPropertyDescription(
            "Slurm's refusals of edits. Each stays until its field is edited again.")
        @Nullable String refusal,
    @JsonPropertyDescription("What it used. Filled in some seconds after its end.")
        @Nullable Usage usage,
    @JsonPropertyDescription("What the job reported.") Map<String, String> outputs) {
  public static final String SUCCEEDED = "Succeeded";
  public static final String CANCELLED = "Cancelled";

  /** The size of a job. What is unset was left to Slurm. */
  @ResourcePart
  public record Request(
      @JsonPropertyDescription("CPUs for each task.") @Nullable Integer cpus,
      @JsonPropertyDescription("Memory on each node.") @Nullable String memory,
      @JsonPropertyDescription("GPUs in all.") int gpus,
      @JsonPropertyDescription("The time limit when it was submitted.") @Nullable String timeLimit,
      @JsonPropertyDescription("Which of these the operator chose, and why.") @Nullable String note,
      @JsonPropertyDescription("Set if the request looks too small for a full build.")
          @Nullable String warning) {

    /** Such as "16 CPUs, 96G, 4 GPUs and 02:00:00". */
    public String summary() {
      return "%s, %s, %s and %s"
          .formatted(
              cpus == null ? "the default CPUs" : cpus == 1 ? "1 CPU" : cpus + " CPUs",
              memory == null ? "the default memory" : memory + " of memory",
              gpus == 0 ? "no GPU" : gpus == 1 ? "1 GPU" : gpus + " GPUs",
              timeLimit == null ? "the default time limit" : "a time limit of " + timeLimit);
    }
  }

  /** What a job used. */
  @ResourcePart
  public record Usage(
      @JsonPropertyDescription("The most memory that any one task held.")
          @Nullable Long peakMemoryBytes,
      @JsonPropertyDescription(
              "The memory that all tasks of a step held, as a share of that allocated.")
          @Nullable Integer memoryEfficiencyPercent,
      @JsonPropertyDescription("CPU time used as a share of that allocated.")
          @Nullable Integer cpuEfficiencyPercent,
      @JsonPropertyDescription("GPUs allocated times seconds run.") long gpuSeconds,
      @JsonPropertyDescription("Mean GPU use, where the site's accounting gathers it.")
          @Nullable Integer gpuUtilizationPercent,
      @JsonPropertyDescription("The CPUs that Slurm allocated, on all nodes together.")
          @Nullable Long allocatedCpus,
      @JsonPropertyDescription("The memory that Slurm allocated on each node.")
          @Nullable Long allocatedMemoryBytes,
      @JsonPropertyDescription("The most tasks that any step had.") @Nullable Long tasks) {}

  public JobStatus {
    inputs = Api.orEmpty(inputs);
    requested = Api.orEmpty(requested);
    outputs = Api.orEmpty(outputs);
  }

  public boolean hasEnded() {
    return outcome != null;
  }

  /** Whether the spec's own Slurm settings, and edits to them, are about this job. */
  public boolean doesMainStep() {
    return StepName.named(step).filter(StepName::isMain).isPresent();
  }

  /** Why the request looks too small, if it does. */
  public @Nullable String warning() {
    return request == null ? null : request.warning();
  }

  public boolean succeeded() {
    return SUCCEEDED.equals(outcome);
  }

  /** From its first start to its end. */
  public Optional<Duration> runTime() {
    return startTime == null || endTime == null || endTime.isBefore(startTime)
        ? Optional.empty()
        : Optional.of(Duration.between(startTime, endTime));
  }
}
