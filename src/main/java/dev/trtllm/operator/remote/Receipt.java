package dev.trtllm.operator.remote;

import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.text.Printable;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The one thing that an attempt ever became: a job, or a tombstone that keeps any job from running.
 * It is the target of a symbolic link, because creating one is atomic and fails if it exists, on
 * NFS too.
 */
public record Receipt(String text) {
  public static final Receipt WITHDRAWN = new Receipt("cancelled");
  private static final Pattern JOB_ID = Pattern.compile("\\d{1,10}");
  private static final String REJECTED = "rejected: ";

  public static Receipt rejected(String why) {
    return new Receipt(REJECTED + Printable.clip(why, 900));
  }

  public @Nullable String jobId() {
    return JOB_ID.matcher(text).matches() ? text : null;
  }

  /** How a tombstone ends its attempt. */
  public Outcome tombstone() {
    return text.startsWith(REJECTED)
        ? Outcome.withoutJob(Outcome.REJECTED, Printable.of(text.substring(REJECTED.length())))
        : Outcome.withoutJob(equals(WITHDRAWN) ? Outcome.WITHDRAWN : Outcome.UNKNOWN, "");
  }
}
