package dev.trtllm.operator.step;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.attempt.LogReader;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An error in a program's log, and what the log has shown since. */
final class Finding {
  /** How much an error says of why a job failed, the least first. */
  enum Weight {
    /** It only says that something else failed. */
    EFFECT,
    /** A line that calls itself an error. */
    MESSAGE,
    /** A rule knows it, but an earlier error may have led to it. */
    KNOWN_EFFECT,
    /** A rule knows it. */
    KNOWN,
    /** An exception that the program may have caught and printed. */
    EXCEPTION,
    /** A library's message that a rule knows as the cause of what follows. */
    CAUSE,
    /** No program goes on after it. */
    FATAL;

    boolean isBelow(Weight other) {
      return compareTo(other) < 0;
    }
  }

  /** Other ranks print a few more steps before they notice that one has gone. */
  private static final int PROGRESS_AFTER_A_CRASH = 10;

  /** How an exception reads that only passes on a library's failure. */
  private static final Pattern PASSED_ON =
      Pattern.compile("(?i)fail|NoneType|NCCL|CUDA|\\bMPI|^Fatal Python error| panicked at ");

  private final Weight weight;
  private final int position;
  private final @Nullable Rule rule;
  private final Excerpt excerpt;
  private boolean exited;
  private int progress;
  private int lines;
  private boolean endsInProgress;

  /** Whether the program has said more than the excerpt holds. */
  private boolean wentOn;

  /** {@code position} is that of the rule in its list. */
  Finding(Weight weight, int position, @Nullable Rule rule, Excerpt excerpt) {
    this.weight = weight;
    this.position = position;
    this.rule = rule;
    this.excerpt = excerpt;
  }

  Weight weight() {
    return weight;
  }

  int position() {
    return position;
  }

  @Nullable Rule rule() {
    return rule;
  }

  Excerpt excerpt() {
    return excerpt;
  }

  LogReader.Clue clue() {
    return new LogReader.Clue(
        position, weight == Weight.EFFECT ? "" : excerpt.headline(), excerpt.text());
  }

  /** Counts a line that is no error. */
  void passed(LogLine line) {
    if ((progress >= PROGRESS_AFTER_A_CRASH && !exited) || line.isFiller()) {
      return;
    }
    endsInProgress = line.isProgress();
    progress += endsInProgress ? 1 : 0;
    lines++;
    wentOn |= excerpt.isFull();
  }

  /** A launcher has reported a process's end, which this error therefore was. */
  void exited() {
    exited = true;
  }

  boolean hasExited() {
    return exited;
  }

  boolean sawProgress() {
    return progress > 1;
  }

  /** Whether no more than a message's own lines have followed. */
  boolean isRecent() {
    return progress == 0 && lines < 5;
  }

  /** Whether the job went on as if nothing had happened. */
  boolean wasSurvived() {
    if (weight == Weight.EFFECT) {
      return lines >= 8;
    }
    if (exited) {
      // srun fails once its other tasks are done, and their progress is then the end of the log.
      return progress >= PROGRESS_AFTER_A_CRASH && !endsInProgress;
    }
    // A shell goes on after a command that it did not find, and says nothing more of it.
    boolean command = rule != null && rule.reason() == FailureReason.COMMAND_NOT_FOUND;
    return switch (weight) {
      case FATAL -> progress >= PROGRESS_AFTER_A_CRASH;
      case EXCEPTION -> progress > 2 || lines >= 40;
      case CAUSE -> sawProgress() || lines >= 40;
      case MESSAGE -> sawProgress() || wentOn;
      default -> sawProgress() || lines >= (command ? 2 : 15);
    };
  }

  /** Whether a later error explains the job's failure better than this one. */
  boolean yieldsTo(Finding next) {
    if (next.weight == Weight.EFFECT) {
      return wasSurvived();
    }
    if (wasSurvived() || progress >= PROGRESS_AFTER_A_CRASH) {
      return true;
    }
    if (next.weight == Weight.KNOWN_EFFECT) {
      // Once one process has ended, the launcher kills the others.
      return !exited && (weight.isBelow(next.weight) || (weight == Weight.KNOWN && !isRecent()));
    }
    boolean narrower =
        weight == next.weight
            && (weight == Weight.KNOWN || weight == Weight.CAUSE)
            && next.position < position;
    if (weight == Weight.EFFECT || narrower) {
      return true;
    }
    if (exited) {
      return weight == Weight.MESSAGE && Weight.KNOWN.isBelow(next.weight);
    }
    if (weight == Weight.CAUSE && next.weight == Weight.FATAL) {
      return !leadsTo(next);
    }
    if (weight.isBelow(next.weight)) {
      // Other processes repeat an exception's text without the frames that told its cause.
      return !(weight == Weight.EXCEPTION
          && next.weight == Weight.CAUSE
          && rule != null
          && rule.role() == Rule.Role.CAUSE
          && position < next.position
          && isRecent());
    }
    // Of two that are alike the first counts, unless the program did something in between.
    return (weight == next.weight && weight != Weight.CAUSE)
        ? !isRecent()
        : progress > 0 && (weight.isBelow(Weight.EXCEPTION) || Weight.KNOWN.isBelow(next.weight));
  }

  private boolean leadsTo(Finding next) {
    if (progress > 0) {
      return false;
    }
    return next.rule == null
        ? lines < 15 && PASSED_ON.matcher(next.excerpt.headline()).find()
        : next.rule.role() != Rule.Role.CAUSE && position < next.position;
  }
}
