package dev.trtllm.operator.cli.files;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.watch.FollowedRun;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.LogSelection;
import dev.trtllm.operator.text.Printable;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Prints a run's logs, job after job. */
public record LogFollower(
    FollowedRun followed,
    LogSelection choice,
    RunFiles files,
    LogPrinter printer,
    Terminal terminal) {

  /** The newest log as it is now. Waits only while there is none. */
  void show(@Nullable Integer tail) throws IOException, InterruptedException {
    while (awaitJob(0)) {
      JobStatus job = choice.latest(followed.status()).orElseThrow();
      requireIndex(job);
      LogCursor cursor = new LogCursor(choice, tail, files, printer, terminal);
      cursor.catchUp(followed.run(), job);
      printer.finish();
      if (cursor.found()) {
        return;
      }
      if (followed.status().hasFinished()
          || (job.hasEnded() && (job.startTime() != null || choice.endsWith(job)))) {
        throw noLog(cursor.absence(followed.status(), job));
      }
      followed.remark();
      followed.lookAgain(false);
    }
    throw noJob();
  }

  /** From the current job on, until no more can come. */
  void follow(@Nullable Integer tail) throws IOException, InterruptedException {
    int current = Math.max(0, choice.among(followed.status()).size() - 1);
    if (!awaitJob(current)) {
      throw noJob();
    }
    Optional<String> absence = followFrom(current, tail);
    if (absence.isPresent()) {
      throw noLog(absence.get());
    }
  }

  /** Gives the reason if no job had a log. */
  public Optional<String> followFrom(int first, @Nullable Integer tail)
      throws IOException, InterruptedException {
    boolean found = false;
    String absence = "";
    for (int position = first; !printer.isClosed() && awaitJob(position); position++) {
      LogCursor cursor =
          new LogCursor(choice, position == first ? tail : null, files, printer, terminal);
      JobStatus job = drain(position, cursor);
      found |= cursor.found();
      absence = cursor.absence(followed.status(), job);
      if (choice.endsWith(job)) {
        break;
      }
    }
    return found ? Optional.empty() : Optional.of(absence);
  }

  private JobStatus drain(int position, LogCursor cursor) throws IOException, InterruptedException {
    while (true) {
      // The status is read before the log, so that the last read comes after the job's last write.
      JobStatus job = choice.among(followed.status()).get(position);
      requireIndex(job);
      if (!job.hasEnded()) {
        followed.remark();
      }
      boolean grew = cursor.catchUp(followed.run(), job);
      if (job.hasEnded() || followed.status().hasFinished() || printer.isClosed()) {
        printer.finish();
        return job;
      }
      followed.lookAgain(grew);
    }
  }

  private boolean awaitJob(int position) throws InterruptedException {
    while (choice.among(followed.status()).size() <= position) {
      if (followed.status().hasFinished()) {
        return false;
      }
      Optional<JobStatus> main = followed.status().lastJob().filter(JobStatus::doesMainStep);
      if (choice.index() != null
          && position == 0
          && main.filter(
                  job ->
                      Input.INDICES
                          .find(job)
                          .filter(all -> all.contains(requireNonNull(choice.index())))
                          .isEmpty())
              .isPresent()) {
        throw noJob();
      }
      followed.remark();
      followed.lookAgain(false);
    }
    return true;
  }

  private void requireIndex(JobStatus job) {
    if (choice.lacksIndexFor(job)) {
      throw Problem.usage(
          "Each task of an array has its own log. Choose one of %s with `kubectl trtllm logs %s --index N`."
              .formatted(
                  Printable.clip(Input.INDICES.find(job).orElseThrow().toString(), 60),
                  RunRef.of(followed.run())));
    }
  }

  private Problem noJob() {
    return noLog(LogSelection.whyNoJob(followed.status()));
  }

  private Problem noLog(String why) {
    return new Problem(
        Exit.NOT_FOUND, why + " See `kubectl trtllm status " + RunRef.of(followed.run()) + "`.");
  }
}
