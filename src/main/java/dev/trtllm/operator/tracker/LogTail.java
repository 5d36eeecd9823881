package dev.trtllm.operator.tracker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.attempt.LogReader;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.text.Printable;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Feeds the new bytes of one log to a reader as lines. Used by the watching thread only. */
final class LogTail {
  /** The rest of a longer line is dropped. Compile commands come close; errors do not. */
  static final int MAX_LINE = 4096;

  /** How much of a build's backlog is read from its start, where the first error is. */
  static final long FOLLOWED_BACKLOG = 64L << 20;

  /** The same for a log that is first read when its job has failed, as many may at once. */
  static final long UNFOLLOWED_BACKLOG = 4L << 20;

  /** How much is read of the end of a backlog that was skipped. */
  static final long KEPT_END = 4L << 20;

  private static final int FIRST_CHUNK = 64 << 10;
  private static final int LARGEST_CHUNK = 1 << 20;

  /** Blanking out shorter values would garble the log, and tell more than it hides. */
  private static final int SHORTEST_SECRET = 4;

  private final String file;
  private final LogReader reader;
  private final List<String> secrets;
  private final int lineLimit;
  private final long maxBacklog;
  private final StringBuilder line = new StringBuilder();
  private long offset;
  private long backlogRead;
  private boolean found;

  LogTail(String file, LogReader reader, Collection<String> secretValues, boolean followed) {
    this.maxBacklog = followed ? FOLLOWED_BACKLOG : UNFOLLOWED_BACKLOG;
    this.file = file;
    this.reader = reader;
    this.secrets =
        secretValues.stream()
            .flatMap(String::lines)
            .map(String::strip)
            .filter(secret -> secret.length() >= SHORTEST_SECRET)
            .map(secret -> new String(secret.getBytes(UTF_8), ISO_8859_1))
            .sorted(Comparator.comparing(String::length).reversed())
            .toList();
    // A secret that the limit cut in two would no longer be recognised.
    this.lineLimit = MAX_LINE + (secrets.isEmpty() ? 0 : secrets.get(0).length());
  }

  WorkDir.Span next() {
    return new WorkDir.Span(file, offset, isBehind() ? LARGEST_CHUNK : FIRST_CHUNK);
  }

  boolean isBehind() {
    return backlogRead > 0;
  }

  boolean wasFound() {
    return found;
  }

  /** Takes the answer to {@link #next}, and says whether the log had grown. */
  boolean accept(Optional<WorkDir.Chunk> answer) {
    if (answer.isEmpty()) {
      backlogRead = 0;
      return false;
    }
    found = true;
    String bytes = answer.get().bytes();
    long size = answer.get().fileSize();
    if (size < offset) {
      // Truncated by someone: start again.
      offset = 0;
      backlogRead = 1;
      return true;
    }
    split(bytes);
    offset += bytes.length();
    backlogRead = offset < size && !bytes.isEmpty() ? backlogRead + bytes.length() : 0;
    if (backlogRead > maxBacklog && size - offset > KEPT_END) {
      offset = size - KEPT_END;
      line.setLength(0);
    }
    return !bytes.isEmpty();
  }

  /** The job is over, so a last line without an end counts too. */
  void flush() {
    if (!line.isEmpty()) {
      emit();
    }
  }

  private void split(String bytes) {
    for (int i = 0; i < bytes.length(); i++) {
      char c = bytes.charAt(i);
      if (c == '\n' || c == '\r') {
        flush();
      } else if (line.length() < lineLimit) {
        line.append(c);
      }
    }
  }

  private void emit() {
    String raw = line.toString();
    line.setLength(0);
    for (String secret : secrets) {
      raw = raw.replace(secret, "*".repeat(secret.length()));
    }
    byte[] bytes = raw.substring(0, Math.min(raw.length(), MAX_LINE)).getBytes(ISO_8859_1);
    String text = Printable.of(new String(bytes, UTF_8));
    // Dropping colours can put together a secret that they had split.
    for (String secret : secrets) {
      text = text.replace(new String(secret.getBytes(ISO_8859_1), UTF_8), "****");
    }
    reader.read(secrets.isEmpty() ? text : text.replaceAll("\\*{4,}", "***"));
  }
}
