package dev.trtllm.operator.http;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.link.Link;
import dev.trtllm.operator.remote.ServedFiles;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.LogSelection;
import dev.trtllm.operator.text.Printable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import org.eclipse.jetty.http.HttpStatus;
import org.jspecify.annotations.Nullable;

/** Sends a log as it is now, or follows a run's logs from job to job. */
final class LogReply {
  private static final long SHORTEST_PAUSE_MILLIS = 500;
  private static final long LONGEST_PAUSE_MILLIS = 4000;

  private final Access access;
  private final Exchange exchange;
  private final LogQuery query;
  private final LogSelection choice;
  private final TaskLogs taskLogs;

  /** How far the followed job's log has been sent; null until that log has been seen. */
  private @Nullable Long sent;

  LogReply(Access access, Exchange exchange, LogQuery query, TaskLogs taskLogs) {
    this.access = access;
    this.exchange = exchange;
    this.query = query;
    this.choice = query.choice();
    this.taskLogs = taskLogs;
  }

  void send() throws Rejection, IOException, InterruptedException {
    Run<?> run = access.run();
    RunStatus status = run.statusOrNew();
    JobStatus job = choice.latest(status).orElseThrow(() -> noJob(status));
    FileCopy log = logOf(run, job).orElseThrow(() -> notYet(job));
    try {
      ServedFiles.Stat stat = log.files().stat(log.file());
      requireOwn(stat);
      long start = Math.min(stat.size(), start(log, query.tail()));
      exchange.header(Link.OFFSET_HEADER, Long.toString(start));
      Exchange.Range range = exchange.range(stat.size() - start, null);
      if (exchange.wantsBody()) {
        log.copy(
            start + range.from(),
            start + range.to(),
            LogReply::requireOwn,
            (block, length, last) -> exchange.write(block, length));
      }
    } catch (NoSuchFileException e) {
      throw job.hasEnded() || status.hasFinished()
          ? Rejection.gone(status, "The log")
          : notYet(job);
    }
  }

  /** From the current job on, until no more can come. */
  void follow() throws Rejection, IOException, InterruptedException {
    RunStatus first = access.run().statusOrNew();
    if (first.hasFinished()) {
      send();
      return;
    }
    int start = Math.max(0, choice.among(first).size() - 1);
    for (JobStatus job : choice.among(first).subList(start, choice.among(first).size())) {
      requireIndex(job);
    }
    exchange.write(new byte[0], 0);
    long pause = SHORTEST_PAUSE_MILLIS;
    for (int position = start; exchange.wantsBody(); ) {
      // The status is read before the log, so that the last read comes after the job's last write.
      Run<?> run = access.run();
      Optional<JobStatus> job = choice.among(run.statusOrNew()).stream().skip(position).findFirst();
      boolean over = run.statusOrNew().hasFinished() || job.filter(JobStatus::hasEnded).isPresent();
      if (job.isPresent() && catchUp(run, job.get(), position == start ? query.tail() : null)) {
        pause = SHORTEST_PAUSE_MILLIS;
      }
      if (over && job.filter(ended -> !choice.endsWith(ended)).isEmpty()) {
        return;
      }
      if (over) {
        position++;
        sent = null;
      } else {
        Thread.sleep(pause);
        pause = Math.min(LONGEST_PAUSE_MILLIS, pause + pause / 4);
        exchange.requireLive();
      }
    }
  }

  /** Sends what has been added, and says whether there was anything. */
  private boolean catchUp(Run<?> run, JobStatus job, @Nullable Integer tail)
      throws Rejection, IOException, InterruptedException {
    FileCopy log = logOf(run, job).orElse(null);
    if (log == null) {
      return false;
    }
    try {
      long size = log.files().stat(log.file()).size();
      // A log that has shrunk was emptied by a restart.
      long from = sent == null ? Math.min(size, start(log, tail)) : sent > size ? 0 : sent;
      log.copy(
          from, size, LogReply::requireOwn, (block, length, last) -> exchange.write(block, length));
      sent = size;
      return size > from;
    } catch (NoSuchFileException notYet) {
      return false;
    }
  }

  private static long start(FileCopy log, @Nullable Integer tail)
      throws IOException, InterruptedException {
    return tail == null ? 0 : log.files().tailOffset(log.file(), tail);
  }

  private Optional<FileCopy> logOf(Run<?> run, JobStatus job)
      throws Rejection, IOException, InterruptedException {
    requireIndex(job);
    Optional<String> file = taskLogs.file(choice, job, run, access.cache());
    return file.isEmpty() ? Optional.empty() : Optional.of(FileCopy.of(access, run, file.get()));
  }

  /**
   * Slurm gives a log one name, so a second one means that another file was linked in its place.
   */
  private static void requireOwn(ServedFiles.Stat stat) throws ServedFiles.Refused {
    if (stat.names() > 1) {
      throw new ServedFiles.Refused("it is a hard link");
    }
  }

  private void requireIndex(JobStatus job) throws Rejection {
    if (choice.lacksIndexFor(job)) {
      throw new Rejection(
          HttpStatus.BAD_REQUEST_400,
          "Each task of an array has its own log. Add ?index=N to the link, with one of %s."
              .formatted(Printable.clip(Input.INDICES.get(job).toString(), 60)));
    }
  }

  private static Rejection noJob(RunStatus status) {
    return new Rejection(
        HttpStatus.NOT_FOUND_404,
        status.jobs().isEmpty() && !status.hasFinished()
            ? "The run has no job yet. Add ?follow to the link to wait for its log."
            : LogSelection.whyNoJob(status));
  }

  private static Rejection notYet(JobStatus job) {
    return new Rejection(
        HttpStatus.NOT_FOUND_404,
        job.hasEnded()
            ? "Step " + job.step() + " never started, so it has no log."
            : "Step " + job.step() + " has no log yet. Add ?follow to the link to wait for it.");
  }
}
