package dev.trtllm.operator.ssh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.sshd.common.channel.Channel;
import org.apache.sshd.common.session.Session;
import org.apache.sshd.server.channel.ChannelSessionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The shell protocol, over SSH, with a real bash at the far end. */
@Timeout(value = 3, unit = TimeUnit.MINUTES)
class ConnectionTest {
  private static final Duration PATIENT = Duration.ofMinutes(1);
  private static final Script PRINT = new Script("printf '%s\\0' \"$@\"");

  @TempDir Path home;
  private InProcessServer site;
  private Connection connection;

  @BeforeEach
  void start() throws IOException {
    site = new InProcessServer(home);
  }

  @AfterEach
  void stop() throws IOException {
    if (connection != null) {
      connection.close();
    }
    site.close();
  }

  @Test
  void streamsAndStatusStayApartForEachCommandOfABatch() throws IOException {
    List<Reply> replies =
        open("", PATIENT)
            .run(
                List.of(
                    script("printf out; echo err >&2; exit 3"), script("cat"), script("nosuch")));

    assertThat(replies).extracting(Reply::status).containsExactly(3, 0, 127);
    assertThat(replies).extracting(Reply::stdout).containsExactly("out", "", "");
    assertThat(replies.get(0).stderr()).isEqualTo("err");
    assertThat(replies.get(2).complaint()).contains("nosuch");
  }

  @Test
  void theLoginShellSeesNothingThatAnyShellCouldTakeForSyntax() throws IOException {
    Shell shell = open("echo $(true) 2>&1", PATIENT);

    assertThat(shell.run(new Command(PRINT, "a!b", "$(c)\n")).stdout()).isEqualTo("a!b\0$(c)\n\0");
    assertThat(site.commands).singleElement().asString().matches("[a-z -]+");
  }

  @Test
  void theProfileAndSetUpRunOnceAndTheirWordsStayOutOfReplies() throws IOException {
    site.profile(
        """
        echo Welcome; echo once >>ledger; read -r answer
        module() { export LOADED=$2; }
        alias printf=false; set -o errexit -o nounset
        """);
    Shell shell = open("module load slurm; echo Loaded >&2", PATIENT);

    assertThat(shell.run(script("false")).status()).isOne();
    assertThat(shell.run(script("printf %s \"$LOADED$UNSET\"")).stdout()).isEqualTo("slurm");
    await().untilAsserted(() -> assertThat(connection.greeting()).contains("Welcome", "Loaded"));
    assertThat(home.resolve("ledger")).hasContent("once");
  }

  @Test
  void whatTheProfileLeavesRunningCannotWriteIntoAReply() throws IOException {
    site.profile("(until [ -e asked ]; do sleep 0.05; done; echo You have mail; : >told) &\n");

    Reply reply =
        open("", PATIENT)
            .run(script(": >asked; until [ -e told ]; do sleep 0.05; done; printf 1001"));

    assertThat(reply.stdout()).isEqualTo("1001");
  }

  @Test
  void megabytesOfBinaryOutputOnBothStreamsDoNotStall() throws IOException {
    byte[] bytes = new byte[3 << 20];
    new Random(1).nextBytes(bytes);
    Files.write(home.resolve("binary"), bytes);

    Reply reply = open("", PATIENT).run(script("yes | head -c 3000000 >&2; cat binary"));

    assertThat(reply.bytes()).isEqualTo(bytes);
    assertThat(reply.complaint()).hasSizeLessThan(601);
  }

  @Test
  void aBatchThatOverflowsTheWindowInBothDirectionsDoesNotStall() throws IOException {
    String word = "x".repeat(100_000);

    List<Reply> replies =
        open("", Duration.ofSeconds(20))
            .run(Collections.nCopies(80, new Command(PRINT, List.of(word))));

    assertThat(replies).hasSize(80).allMatch(reply -> reply.stdout().equals(word + '\0'));
  }

  @Test
  void aShellThatEndsMidReplyLeavesTheOutcomeUnknownAndLaterCommandsUnsent() throws IOException {
    Shell shell = open("", PATIENT);

    assertThat(failure(shell, "printf half; kill -9 $$").mayHaveRun()).isTrue();
    assertThat(failure(shell, ": >ran").mayHaveRun()).isFalse();
    assertThat(home.resolve("ran")).doesNotExist();
  }

  @Test
  void ourOwnTimeOutLeavesTheOutcomeUnknown() throws IOException {
    // On a busy machine so short a time can also cut the login.
    Shell shell =
        await()
            .atMost(PATIENT)
            .ignoreException(LoginException.class)
            .until(() -> open("", Duration.ofSeconds(2)), opened -> true);

    ShellException failure = failure(shell, "sleep 600");

    assertThat(failure.mayHaveRun()).isTrue();
    assertThat(failure).hasMessage("no answer in 2 s");
    assertThat(connection.isAlive()).isFalse();
  }

  @Test
  void aSlowCommandOnOneShellDoesNotHoldUpTheOther() throws Exception {
    Shell first = open("", PATIENT);
    FutureTask<Reply> slow =
        new FutureTask<>(
            () ->
                connection
                    .secondShell()
                    .run(script(": >waiting; until [ -e go ]; do sleep 0.05; done; printf done")));
    new Thread(slow).start();
    await().atMost(PATIENT).until(() -> Files.exists(home.resolve("waiting")));

    first.run(script(": >go"));

    assertThat(slow.get().stdout()).isEqualTo("done");
  }

  @Test
  void aRefusedSecondSessionSharesTheFirst() throws IOException {
    AtomicInteger sessions = new AtomicInteger();
    site.server.setChannelFactories(
        List.of(
            new ChannelSessionFactory() {
              @Override
              public Channel createChannel(Session session) throws IOException {
                return sessions.incrementAndGet() == 1 ? super.createChannel(session) : null;
              }
            }));
    String pid = open("", PATIENT).run(script("echo $$")).stdout();

    assertThat(connection.secondShell().run(script("echo $$")).stdout()).isEqualTo(pid);
    assertThat(connection.isAlive()).isTrue();
  }

  @Test
  void aProfileThatExitsIsQuoted() throws IOException {
    site.profile("echo Your account is locked >&2; exit 0\n");

    LoginException refusal = catchThrowableOfType(LoginException.class, () -> open("", PATIENT));

    assertThat(refusal.kind()).isEqualTo(LoginException.Kind.SHELL_UNAVAILABLE);
    assertThat(refusal).hasMessageContaining("Your account is locked");
    assertThat(refusal.rejected()).isNull();
  }

  private Shell open(String setup, Duration timeout) throws LoginException {
    connection = Connection.open(site.login(), null, setup, timeout);
    return connection.firstShell();
  }

  private static Command script(String text) {
    return new Command(new Script(text));
  }

  private static ShellException failure(Shell shell, String text) {
    return catchThrowableOfType(ShellException.class, () -> shell.run(script(text)));
  }
}
