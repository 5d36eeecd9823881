package dev.trtllm.operator.run;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.jobs.Survey;
import org.jspecify.annotations.Nullable;

/** Stops planning short of a job: to look first, to wait, or because the run cannot work. */
public final class Halt extends Exception {
  public static final String SECRET_MISSING = "SecretNotFound";

  private final transient @Nullable Survey survey;
  private final transient @Nullable Standing standing;
  private final transient @Nullable Failure failure;

  private Halt(@Nullable Survey survey, @Nullable Standing standing, @Nullable Failure failure) {
    super(
        failure != null ? failure.summary() : standing != null ? standing.message() : "survey",
        null,
        false,
        false);
    this.survey = survey;
    this.standing = standing;
    this.failure = failure;
  }

  static Halt toSurvey(Survey survey) {
    return new Halt(survey, null, null);
  }

  /** To wait, or with a final phase to end without a failure. */
  public static Halt at(Standing standing) {
    return new Halt(null, standing, null);
  }

  public static Halt forSecret(String problem) {
    return at(Standing.stuck(SECRET_MISSING, problem + " The run goes on once that is mended."));
  }

  public static Halt failing(FailureReason reason, String summary, String hint) {
    return new Halt(null, null, new Failure(reason, summary, hint, null));
  }

  public static Halt failing(FailureReason reason, String summary) {
    return failing(reason, summary, Hints.of(reason));
  }

  public static Halt invalid(String summary) {
    return failing(FailureReason.INVALID_SPEC, summary);
  }

  public @Nullable Survey survey() {
    return survey;
  }

  public @Nullable Standing standing() {
    return standing;
  }

  public @Nullable Failure failure() {
    return failure;
  }
}
