package dev.trtllm.operator.tracker;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.attempt.DesiredAttempt.Goal;
import dev.trtllm.operator.remote.Answer;
import dev.trtllm.operator.remote.WorkDir;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Every attempt begins here, new or not, so a restart needs no recovery code of its own. */
record RecordReader(Attempts attempts, QueueSchedule queue, InstantSource clock) {
  private static final int AT_ONCE = 250;

  /** Reads the directories that are due, and says when the next one is. */
  Instant step(ClusterClient cluster) throws IOException {
    Instant now = clock.instant();
    List<Attempt> due =
        attempts.on(cluster, a -> a.is(AttemptState.UNREAD) && a.files.record.isDue(now));
    due.sort(Comparator.comparing(attempt -> attempt.files.record.due()));
    List<Attempt> some = due.subList(0, Math.min(AT_ONCE, due.size()));
    List<Answer<WorkDir.SubmitRecord>> records = cluster.files().read(Attempts.directories(some));
    List<String> withSecrets =
        IntStream.range(0, some.size())
            .filter(i -> hasSecrets(records.get(i).value()))
            .mapToObj(i -> some.get(i).directory)
            .toList();
    Iterator<Answer<List<String>>> secrets = cluster.files().secrets(withSecrets).iterator();
    attempts.update(
        some,
        records,
        (attempt, record) ->
            take(
                attempt,
                record,
                hasSecrets(record.value())
                    ? secrets.next()
                    : record.flatMap(any -> Answer.of(List.of()))));
    return attempts.earliest(
        attempts.on(cluster, a -> a.is(AttemptState.UNREAD)),
        a -> Collections.max(List.of(now, a.files.record.due())));
  }

  private static boolean hasSecrets(WorkDir.@Nullable SubmitRecord record) {
    return record != null && record.hasSecrets();
  }

  private void take(
      Attempt attempt, Answer<WorkDir.SubmitRecord> record, Answer<List<String>> secrets) {
    List<String> values = attempt.files.record.take(secrets, clock.instant());
    if (values != null) {
      attempt.secrets.addAll(values);
    } else if (attempt.wants(Goal.CANCEL)) {
      // A cancel needs no file: it goes by the recorded id, or else competes for the receipt.
      attempt.files.secretsUnknown = true;
      attempt.files.record.reset();
    } else {
      return;
    }
    WorkDir.SubmitRecord found =
        requireNonNullElse(
            record.value(), new WorkDir.SubmitRecord(null, true, false, true, false));
    attempt.files.secretsUnknown |= found.secretsRemoved();
    attempt.recordRead(found);
    if (attempt.mayHaveDuplicate() && attempt.desired().knownId() == null) {
      // Whoever prepared it may still be inside sbatch.
      queue.expectDuplicate();
    } else if (attempt.isLive()) {
      queue.hint(Duration.ZERO);
    }
  }
}
