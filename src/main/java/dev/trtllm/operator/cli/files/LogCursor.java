package dev.trtllm.operator.cli.files;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.run.LogSelection;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How far one job's log has been printed. */
final class LogCursor {
  private final LogSelection choice;
  private final RunFiles files;
  private final LogPrinter printer;
  private final Terminal terminal;
  private final @Nullable Integer tail;

  private String file = "";
  private long offset;
  private boolean found;

  LogCursor(
      LogSelection choice,
      @Nullable Integer tail,
      RunFiles files,
      LogPrinter printer,
      Terminal terminal) {
    this.choice = choice;
    this.tail = tail;
    this.files = files;
    this.printer = printer;
    this.terminal = terminal;
  }

  /** Prints what has been added, and says whether there was anything. */
  boolean catchUp(Run<?> run, JobStatus job) throws IOException, InterruptedException {
    Optional<String> name = choice.file(job);
    if (name.isEmpty()) {
      return false;
    }
    RunFiles.Log log = new RunFiles.Log(run, job, choice);
    if (!found || !name.get().equals(file)) {
      offset = !found && tail != null ? files.tailOffset(log, tail) : 0;
      file = name.get();
    }
    boolean grew = false;
    // The size at the first look bounds the loop, or a busy log would keep it here for ever.
    for (long end = Long.MAX_VALUE; offset < end && !printer.isClosed(); ) {
      RunFiles.Chunk chunk = files.read(log, offset).orElse(null);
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
  String absence(RunStatus status, JobStatus job) {
    if (file.isEmpty()) {
      return "Step " + job.step() + " never started, so it has no log.";
    }
    return status.filesRemovedTime() != null
        ? status.whyMissing("The log")
        : "There is no file "
            + file
            + " on the cluster. It was removed, or is on a disk that the login node does not see.";
  }
}
