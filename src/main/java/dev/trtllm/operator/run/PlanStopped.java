package dev.trtllm.operator.run;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.attempt.FileCheck;
import org.jspecify.annotations.Nullable;

/** Stops planning short of a job: to look first, to wait, or because the run cannot work. */
public final class PlanStopped extends Exception {
  static final String SECRET_MISSING = "SecretNotFound";

  private final transient @Nullable FileCheck fileCheck;
  private final transient @Nullable StatusSummary summary;
  private final transient @Nullable Failure failure;

  private PlanStopped(
      @Nullable FileCheck fileCheck, @Nullable StatusSummary summary, @Nullable Failure failure) {
    super(
        failure != null ? failure.summary() : summary != null ? summary.message() : "survey",
        null,
        false,
        false);
    this.fileCheck = fileCheck;
    this.summary = summary;
    this.failure = failure;
  }

  static PlanStopped toCheck(FileCheck fileCheck) {
    return new PlanStopped(fileCheck, null, null);
  }

  static PlanStopped toCheckAgain(FileCheck fileCheck, StatusSummary meanwhile) {
    return new PlanStopped(fileCheck, meanwhile, null);
  }

  /** To wait, or with a final phase to end without a failure. */
  public static PlanStopped at(StatusSummary summary) {
    return new PlanStopped(null, summary, null);
  }

  public static PlanStopped forSecret(String problem) {
    return at(
        StatusSummary.stuck(SECRET_MISSING, problem + " The run goes on once that is fixed."));
  }

  public static PlanStopped failing(FailureReason reason, String summary, String hint) {
    return new PlanStopped(null, null, new Failure(reason, summary, hint, null));
  }

  public static PlanStopped failing(FailureReason reason, String summary) {
    return failing(reason, summary, Hints.of(reason));
  }

  public static PlanStopped invalid(String summary) {
    return failing(FailureReason.INVALID_SPEC, summary);
  }

  /** Nothing is known to be wrong, so there is nothing to tell. */
  boolean onlyAwaitsCheck() {
    return fileCheck != null && summary == null;
  }

  public @Nullable FileCheck fileCheck() {
    return fileCheck;
  }

  public @Nullable StatusSummary summary() {
    return summary;
  }

  public @Nullable Failure failure() {
    return failure;
  }
}
