package dev.trtllm.operator.cli.files;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.attempt.LogName;
import dev.trtllm.operator.cli.core.Terminal;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How far one job's log has been printed. */
final class LogCursor {
  private static final Pattern NEEDS_SLURM = Pattern.compile("%\\d*[jJN]");

  private final LogSelection choice;
  private final RemoteFiles files;
  private final LogPrinter printer;
  private final Terminal terminal;
  private final @Nullable Integer tail;
  private Map<Character, String> task = Map.of();
  private String file = "";
  private long offset;
  private boolean found;

  LogCursor(
      LogSelection choice,
      @Nullable Integer tail,
      RemoteFiles files,
      LogPrinter printer,
      Terminal terminal) {
    this.choice = choice;
    this.tail = tail;
    this.files = files;
    this.printer = printer;
    this.terminal = terminal;
  }

  /** Prints what has been added, and says whether there was anything. */
  boolean catchUp(JobStatus job) throws IOException, InterruptedException {
    Optional<String> name = name(job);
    if (name.isEmpty()) {
      return false;
    }
    if (!found || !name.get().equals(file)) {
      offset = !found && tail != null ? files.tailOffset(name.get(), tail) : 0;
      file = name.get();
    }
    boolean grew = false;
    // The size at the first look bounds the loop, or a busy log would keep it here for ever.
    for (long end = Long.MAX_VALUE; offset < end && !printer.isClosed(); ) {
      RemoteFiles.Chunk chunk = files.read(file, offset).orElse(null);
      if (chunk == null) {
        break;
      }
      found = true;
      if (chunk.fileSize() < offset) {
        terminal.tell("The log was emptied, and starts again.");
        offset = 0;
        continue;
      }
      if (!chunk.bytes().hasRemaining()) {
        break;
      }
      end = Math.min(end, chunk.fileSize());
      offset += chunk.bytes().remaining();
      printer.write(chunk.bytes());
      grew = true;
    }
    return grew;
  }

  boolean found() {
    return found;
  }

  /** Why nothing was found, for a job that is over. */
  String absence(JobStatus job) {
    return file.isEmpty()
        ? "Step " + job.step() + " never started, so it has no log."
        : "There is no file "
            + file
            + " on the cluster. It was removed, or is on a disk that the login node does not see.";
  }

  private Optional<String> name(JobStatus job) throws IOException, InterruptedException {
    Optional<String> pattern = choice.file(job);
    if (pattern.isEmpty() || choice.index() == null) {
      return pattern;
    }
    if (task.isEmpty() && NEEDS_SLURM.matcher(pattern.get()).find()) {
      task = files.taskPatterns(job.id() + "_" + choice.index());
    }
    Map<Character, String> values = new HashMap<>(task);
    values.put('%', "%");
    return Optional.of(LogName.fill(pattern.get(), values));
  }
}
