package dev.trtllm.operator.tracker;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.attempt.LogReader;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How far one attempt's logs have been read. Only the watching thread changes it. */
final class LogState {
  /** Linking is often silent for minutes, so anything shorter would say nothing. */
  private static final Duration SILENCE = Duration.ofMinutes(5);

  final LogReader reader;
  final List<LogTail> tails = new ArrayList<>();

  /** The logs that the pass under way has yet to read to their end. */
  final List<LogTail> unread = new ArrayList<>();

  /** Whether that pass began while the job could still write. A slow read can outlast the job. */
  boolean passBeganEarly;

  Instant due = Instant.MIN;
  @Nullable Instant grewAt;
  @Nullable Instant silentSince;
  LogReader.Progress progress = LogReader.Progress.NONE;

  LogState(LogReader reader) {
    this.reader = reader;
  }

  void polled(Instant now, Instant next) {
    due = next;
    grewAt = requireNonNullElse(grewAt, now);
    silentSince = grewAt.plus(SILENCE).isBefore(now) ? grewAt : null;
  }
}
