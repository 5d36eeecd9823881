package dev.trtllm.operator.tracker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.EndedAttempt;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
import dev.trtllm.operator.remote.Receipt;
import dev.trtllm.operator.remote.RemoteWorkDir;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.slurm.SlurmCommands;
import dev.trtllm.operator.ssh.FramedShell;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.ShellException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Submissions onto a real disk through a local bash. Shell functions stand in for Slurm. */
class SubmitterTest {
  private static final Instant NOW = Instant.parse("2026-01-01T00:00:00Z");
  private static final Limits LIMITS = new Limits(10, 120, Duration.ofSeconds(30), Duration.ZERO);
  private static final String WORKING = "sbatch() { echo 7; }; scontrol() { :; }";

  @TempDir Path root;
  private final QueueSchedule queue = new QueueSchedule(() -> NOW);
  private final Attempts attempts = new Attempts();
  private Process bash;
  private WorkDir files;
  private ClusterClient cluster;
  private boolean losesReplies;

  @AfterEach
  void stop() {
    bash.destroy();
  }

  @Test
  void aJobThatWasReleasedWaitsForTheEndOfTheBurstToBeLookedAt() throws IOException {
    Attempt attempt = submit(WORKING);

    assertThat(attempt.observation().obstacle()).isNull();
    assertThat(attempt.state()).isEqualTo(AttemptState.RELEASED);

    assertThat(nextLookInABacklog()).isEqualTo(NOW.plus(LIMITS.queuePoll()));
  }

  @Test
  void aJobThatIsStillHeldIsLookedAtThoughMoreKeepComing() throws IOException {
    Attempt attempt =
        submit(
            "sbatch() { echo 7; }; scontrol() { echo 'Access/permission denied for job 7' >&2;"
                + " return 1; }");

    assertThat(attempt.id()).isEqualTo("7");
    assertThat(nextLookInABacklog()).isEqualTo(NOW.plusSeconds(1));
  }

  @Test
  void aJobThatGetsTheIdOfOneThatAnotherLeaderReleasedStaysHeld() throws IOException {
    Path attempt = Files.createDirectories(root.resolve("attempt"));
    Files.createSymbolicLink(attempt.resolve("receipt"), Path.of("7"));
    Files.createFile(attempt.resolve("released"));

    assertThat(submit("sbatch() { echo 7; }; scontrol() { : >~/scontrol-ran; }").id())
        .isEqualTo("7");

    assertThat(root.resolve("scontrol-ran")).doesNotExist();
  }

  @Test
  void aFileThatCannotBeMovedIntoPlaceKeepsTheJobScriptOutAndLeavesNoCopy() throws IOException {
    Files.createDirectories(root.resolve("attempt/secrets/in-the-way"));

    assertThat(submit(WORKING).observation().id()).isNull();

    assertThat(root.resolve("attempt")).isDirectoryNotContaining("glob:**/{job.sh,.partial*}");
  }

  @Test
  void secretsGoWithTheCopyThatAnInterruptedPreparationLeft() throws IOException {
    Path copy =
        Files.createDirectories(root.resolve("attempt/.partial.login2.1")).resolve("secrets");
    Files.writeString(copy, "TOKEN\0hush\0");
    submit(WORKING);
    Path secrets = root.resolve("attempt/secrets");
    assertThat(secrets).exists();

    files.remove(List.of(secrets.toString()));

    await().untilAsserted(() -> assertThat(List.of(secrets, copy)).noneMatch(Files::exists));
  }

  @Test
  void secretsThatWereWrittenWithoutAReplyGoAfterACancel() throws IOException {
    losesReplies = true;
    assertThatThrownBy(() -> submit(WORKING)).isInstanceOf(ShellException.class);
    assertThat(root.resolve("attempt/secrets")).exists();
    losesReplies = false;

    Attempt attempt = attempts.find(root + "/attempt");
    attempts.claim(cluster, Map.of(attempt, Receipt.WITHDRAWN), () -> NOW, (same, won) -> {});
    attempt.forget(NOW);
    PostJobTasks tasks = new PostJobTasks(attempts, () -> NOW);
    tasks.add(new EndedAttempt(attempt.directory, "here", null, true, false), () -> {});
    tasks.step(cluster);

    await().until(() -> !Files.exists(root.resolve("attempt/secrets")));
  }

  @Test
  void theLogOfARestoredRunIsReadOnlyWhileItsSecretsCanBeBlankedOut() throws IOException {
    DesiredAttempt desired = submit(WORKING).desired();
    assertThat(logsOpenedAfterARestore(desired)).hasSize(1);

    Files.delete(root.resolve("attempt/secrets"));

    assertThat(logsOpenedAfterARestore(desired)).isEmpty();
  }

  private List<LogTail> logsOpenedAfterARestore(DesiredAttempt desired) {
    Attempts restored = new Attempts();
    Attempt attempt = new Attempt(desired, () -> {});
    restored.add(attempt);
    await()
        .until(
            () -> {
              new RecordReader(restored, queue, InstantSource.system()).step(cluster);
              return !attempt.is(AttemptState.UNREAD);
            });
    new LogPoller(restored, () -> NOW)
        .open(attempt, 0, new TaskResult(Outcome.UNKNOWN, null, null));
    return attempt.logs.tails;
  }

  private Instant nextLookInABacklog() {
    queue.submitting();
    return queue.due(true, LIMITS.queuePoll());
  }

  private Attempt submit(String slurm) throws IOException {
    ProcessBuilder builder = new ProcessBuilder("/bin/sh", "-c", FramedShell.COMMAND);
    builder.environment().put("HOME", root.toString());
    bash = builder.redirectError(ProcessBuilder.Redirect.DISCARD).start();
    FramedShell framed = new FramedShell(bash.getInputStream(), bash.getOutputStream());
    framed.start(slurm + "; export -f sbatch scontrol");
    Shell shell =
        commands -> {
          try {
            var replies = framed.exchange(commands, () -> {});
            if (losesReplies) {
              throw new IOException("the reply was lost");
            }
            return replies;
          } catch (IOException e) {
            throw ShellException.outcomeUnknown("bash ended", e);
          }
        };
    files = new RemoteWorkDir(shell, root.toString(), root + "/markers");
    JobRequest request =
        new JobRequest(List.of(), Map.of(JobRequest.ENTRY, "true"), Map.of("TOKEN", "hush"), null);
    WatchSpec watch = new WatchSpec(null, List.of(root + "/attempt/slurm.log"), false, () -> null);
    Attempt attempt =
        new Attempt(
            new DesiredAttempt(
                root + "/attempt",
                DesiredAttempt.Goal.RUN,
                "here",
                null,
                NOW,
                request,
                watch,
                Map.of()),
            () -> {});
    attempt.recordRead(new WorkDir.SubmitRecord(null, false, false, false, false));
    attempts.add(attempt);
    queue.querying();

    SlurmCommands commands =
        new SlurmCommands(shell, Duration.ofMinutes(1), (command, ok) -> {}, "");
    cluster = new ClusterClient("here", false, commands, files);
    new Submitter(attempts, queue, () -> NOW).step(cluster, LIMITS);
    return attempt;
  }
}
