package dev.trtllm.operator.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real scripts in a real bash. A FIFO that nobody writes to stands in for a hung mount. */
class RemoteWorkDirTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);
  private static final Script CAT = new Script("echo ---; cat -- \"$1\"");

  @TempDir Path root;
  private Instant now = Instant.EPOCH;
  private LocalBash bash;
  private RemoteWorkDir files;

  @BeforeEach
  void start() throws IOException {
    bash = new LocalBash(root);
    files = new RemoteWorkDir(bash, root.toString(), root + "/markers", TIMEOUT, () -> now);
  }

  @AfterEach
  void nothingOutlivesTheShell() throws IOException {
    bash.close();
    await().until(() -> !bash.isAlive() && readers() == 0);
  }

  @Test
  void aHungFileIsReportedWhileOthersAreReadAndIsReadOnceReplaced() throws Exception {
    Path hung = fifo("hung");
    Path good = Files.writeString(root.resolve("good"), "fine");

    await().until(() -> check(hung, good).get(1).value() != null);
    assertThat(check(hung).get(0).isLate()).isTrue();
    now = now.plus(TIMEOUT.dividedBy(2));
    assertThat(check(hung).get(0).problem()).contains(hung.toString(), "hung");
    await().until(() -> readers() == 1);

    Files.delete(hung);
    Files.writeString(hung, "fixed");
    now = now.plus(TIMEOUT);
    assertThat(value(() -> check(hung)).text()).isEqualTo("fixed");
  }

  @Test
  void aReadThatSurvivesItsKillIsNotStartedAgain() throws Exception {
    Path hung = fifo("hung");
    // A session of its own puts it out of the signal's reach, as a hard mount would.
    List<FileCheck> check =
        List.of(new FileCheck(new Script("setsid cat -- \"$1\""), List.of(hung.toString())));
    files.fileCheck(check);
    await().until(() -> readers() == 1);
    try {
      for (int i = 0; i < 20; i++) {
        now = now.plus(TIMEOUT.plusSeconds(1));
        assertThat(files.fileCheck(check).get(0).problem()).isNotNull();
      }
      assertThat(readers()).isEqualTo(1);
    } finally {
      Files.writeString(hung, "");
    }
  }

  @Test
  void manyRunsOnOneHungMountLeaveFewProcessesAndRoomForOthers() throws Exception {
    Path[] hung = new Path[40];
    for (int i = 0; i < hung.length; i++) {
      hung[i] = fifo("mount/run" + i + "/file");
    }
    Path good = Files.writeString(root.resolve("good"), "fine");

    await()
        .pollInterval(Duration.ofMillis(1))
        .atMost(Duration.ofSeconds(30))
        .until(
            () -> {
              now = now.plusSeconds(4);
              return check(hung).stream().allMatch(answer -> answer.problem() != null);
            });

    assertThat(readers()).isBetween(1L, BackgroundReads.MOST_IN_A_DIRECTORY + 1L);
    assertThat(value(() -> check(good)).text()).isEqualTo("fine");
  }

  @Test
  void aLateAnswerComesWholeWithAllItsBytes() throws Exception {
    Path slow = fifo("slow");
    String text = "a\0b\n".repeat(100_000) + "\n\n";
    assertThat(check(slow).get(0).isLate()).isTrue();

    Files.writeString(slow, text);

    assertThat(value(() -> check(slow)).text()).isEqualTo(text);
  }

  @Test
  void aCheckThatCouldNotLookFindsNothingAbsent() throws Exception {
    for (String script :
        List.of("exit 75", "kill -9 $BASHPID", "echo 'head: x: Stale file handle' >&2")) {
      assertThat(
              settled(() -> files.fileCheck(List.of(new FileCheck(new Script(script), List.of()))))
                  .problem())
          .as(script)
          .isNotNull();
    }
    assertThat(value(() -> check(root.resolve("absent"))).text()).isEmpty();

    Path away = Files.move(root, root.resolveSibling(root.getFileName() + "-away"));
    try {
      assertThatThrownBy(() -> settled(() -> check(root.resolve("absent"))))
          .isInstanceOf(WorkDirException.class);
    } finally {
      Files.move(away, root);
    }
  }

  @Test
  void theRecordOfAReleaseIsWrittenAndTakenBack() throws Exception {
    List<String> attempt = List.of(Files.createDirectory(root.resolve("attempt")).toString());

    for (boolean released : List.of(true, false)) {
      files.recordRelease(attempt, released);

      assertThat(files.read(attempt).get(0).value().released()).isEqualTo(released);
    }
  }

  @Test
  void aBadReceiptOrSecretsFileIsItsOwnAttemptsProblem() throws Exception {
    Files.createDirectories(root.resolve("bad/receipt"));
    Files.createDirectories(root.resolve("bad/secrets"));
    Files.writeString(
        Files.createDirectory(root.resolve("good")).resolve("secrets"), "A\0one\0B\0\0");

    List<Answer<WorkDir.SubmitRecord>> records = files.read(List.of(root + "/bad", root + "/good"));

    assertThat(records.get(0).problem()).contains("bad/receipt");
    assertThat(records.get(1).value())
        .isEqualTo(new WorkDir.SubmitRecord(null, false, false, true, false));
    assertThat(settled(() -> files.secrets(List.of(root + "/bad"))).problem())
        .contains("bad/secrets");
    assertThat(value(() -> files.secrets(List.of(root + "/good")))).containsExactly("one", "");
  }

  @Test
  void aLogIsEmptyAbsentOrUnreadable() throws Exception {
    Path fifo = fifo("log");

    assertThat(log("/dev/null").value()).contains(new WorkDir.Chunk("", 0));
    assertThat(log(root + "/absent").value()).isEmpty();
    assertThat(log(fifo.toString()).problem()).isEqualTo(fifo + ": not a regular file");
  }

  private Answer<Optional<WorkDir.Chunk>> log(String file) {
    return settled(() -> files.readLogs(List.of(new WorkDir.Span(file, 0, 10))));
  }

  private List<Answer<FileCheck.Findings>> check(Path... paths) throws IOException {
    return files.fileCheck(
        Stream.of(paths).map(path -> new FileCheck(CAT, List.of(path.toString()))).toList());
  }

  private <T> T value(Callable<List<Answer<T>>> ask) {
    return until(ask, answer -> answer.value() != null).value();
  }

  private <T> Answer<T> settled(Callable<List<Answer<T>>> ask) {
    return until(ask, answer -> !answer.isLate());
  }

  private <T> Answer<T> until(Callable<List<Answer<T>>> ask, Predicate<Answer<T>> condition) {
    return await()
        .pollInterval(Duration.ofMillis(20))
        .until(
            () -> {
              now = now.plus(Answer.ASK_AGAIN);
              return ask.call().get(0);
            },
            condition);
  }

  private Path fifo(String name) throws IOException, InterruptedException {
    Path path = root.resolve(name);
    Files.createDirectories(path.getParent());
    assertThat(new ProcessBuilder("mkfifo", path.toString()).start().waitFor()).isZero();
    return path;
  }

  private long readers() {
    return ProcessHandle.allProcesses()
        .filter(process -> process.info().commandLine().orElse("").contains("/cat -- " + root))
        .count();
  }
}
