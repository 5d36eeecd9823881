package dev.trtllm.operator.run;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.LogReader;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
import dev.trtllm.operator.text.Printable;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a later release stored, and this one cannot act on. It is met after a rollback. */
public final class NewerVersionValues {
  public static final String REASON = "UnknownValue";

  private NewerVersionValues() {}

  public static String message(List<String> unknown) {
    return "This version of the operator does not know "
        + String.join(", nor ", unknown)
        + ". Upgrade it to the version that this resource was written for.";
  }

  /** The values of a run, and the step of its last job, that this release does not know. */
  static List<String> unknownOf(RunStatus status, @Nullable Plan plan, Facts facts) {
    return Stream.concat(
            facts.unknownValues().stream(),
            status
                .lastJob()
                .filter(job -> plan != null && plan.entry(job).isEmpty())
                .map(job -> "the step " + Printable.lastWords(job.step(), 64))
                .stream())
        .toList();
  }

  /**
   * Stands in for a step that is not known. Its job can be cancelled, but not submitted or judged.
   */
  record UnknownStep() implements Step {
    @Override
    public JobRequest request(JobStatus job, Facts facts) throws PlanStopped {
      throw PlanStopped.at(StatusSummary.stuck(REASON, message(List.of("the step " + job.step()))));
    }

    @Override
    public WatchSpec watch(JobStatus job) {
      return new WatchSpec(
          Input.INDICES.find(job).orElse(null),
          List.of(requireNonNullElse(job.logPath(), job.directory() + "/slurm.log")),
          false,
          Unread::new);
    }

    @Override
    public Verdict judge(JobStatus job, Outcome outcome, Facts facts) {
      return new Verdict.Cancelled();
    }

    @Override
    public String stage() {
      return "";
    }
  }

  private record Unread() implements LogReader {
    @Override
    public void read(String line) {}

    @Override
    public Progress progress() {
      return Progress.NONE;
    }

    @Override
    public List<Clue> clues() {
      return List.of();
    }

    @Override
    public String tail() {
      return "";
    }
  }
}
