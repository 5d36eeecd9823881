package dev.trtllm.operator.tracker;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.remote.Answer;
import java.io.IOException;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * Touches the directories that a user chose, which can be on any mount, before a command would wait
 * for them. Each method gives the attempts that may go on.
 */
record UserDirectories(ClusterClient cluster, Attempts attempts, InstantSource clock) {

  /** One that answers but cannot be entered is for sbatch to refuse. */
  List<Attempt> whoseWorkingDirAnswers(List<Attempt> batch, Function<Attempt, JobRequest> request)
      throws IOException {
    List<Attempt> asked =
        batch.stream()
            .filter(a -> request.apply(a).usersWorkingDir(a.directory).isPresent())
            .toList();
    List<String> directories =
        asked.stream().map(a -> requireNonNull(request.apply(a).workingDir())).toList();
    List<Attempt> ready = answered(batch, asked, cluster.files().enter(directories));
    attempts.update(
        asked.stream().filter(a -> !ready.contains(a)).toList(),
        a -> a.retry.fail(clock.instant()));
    return ready;
  }

  /** Slurm 22.05 silently kills a job whose log it cannot open. The name may need the job's id. */
  List<Attempt> withLogDirectories(List<Attempt> held) throws IOException {
    List<Attempt> asked = attempts.among(held, a -> !logDirectories(a).isEmpty());
    List<List<String>> groups =
        attempts.locked(() -> asked.stream().map(UserDirectories::logDirectories).toList());
    return answered(held, asked, cluster.files().makeDirectories(groups));
  }

  private List<Attempt> answered(
      List<Attempt> all, List<Attempt> asked, List<Answer<Boolean>> answers) {
    Set<Attempt> waiting = new HashSet<>();
    attempts.update(
        asked,
        answers,
        (attempt, answer) -> {
          if (attempt.files.directories.take(answer, clock.instant()) == null) {
            waiting.add(attempt);
          }
        });
    return all.stream().filter(attempt -> !waiting.contains(attempt)).toList();
  }

  /** The directories that the job's logs need, as far as they are known before it starts. */
  private static List<String> logDirectories(Attempt attempt) {
    return attempt.desired().watch().logs().stream()
        .map(log -> log.substring(0, log.lastIndexOf('/')))
        .filter(parent -> !parent.isEmpty() && !parent.equals(attempt.directory))
        .flatMap(parent -> attempt.tasks.expand(parent, attempt.id()))
        .filter(parent -> !parent.matches(".*%\\d*[jJN].*"))
        .distinct()
        .toList();
  }
}
