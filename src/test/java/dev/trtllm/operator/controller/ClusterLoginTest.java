package dev.trtllm.operator.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.trtllm.operator.api.LoginStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.kube.LoginAnswers;
import dev.trtllm.operator.site.SiteProblem;
import dev.trtllm.operator.ssh.Prompter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The operator's side of a login with a person. */
@Timeout(value = 1, unit = TimeUnit.MINUTES)
class ClusterLoginTest {
  private static final Prompter.Prompt CODE = new Prompter.Prompt("alice@login", "Code: ", false);

  private final AtomicInteger starts = new AtomicInteger();
  private final AtomicInteger aborts = new AtomicInteger();
  private volatile Instant now = Instant.EPOCH;
  private final ClusterLogin login = new ClusterLogin("one", 0, () -> now, () -> {});

  @Test
  void aRequestThatWasLeftBehindNeverReachesTheSite() {
    String earlier =
        LoginAnswers.seal(new ClusterLogin("one", 0, () -> now, () -> {}).status().prompt(), "");

    offer(earlier);
    now = now.plusSeconds(21);
    offer(earlier);

    assertThat(starts).hasValue(0);
    assertThat(login.status().phase()).isEqualTo(Phase.FAILED);
  }

  @Test
  void anAnswerServesOnlyThePromptThatThePersonSaw() throws Exception {
    confirm();
    FutureTask<String> first = ask();
    String sealed = LoginAnswers.seal(login.status().prompt(), "123456");
    offer(sealed);
    assertThat(first.get()).isEqualTo("123456");

    FutureTask<String> second = ask();
    LoginStatus.Prompt prompt = login.status().prompt();
    LoginStatus.Prompt otherHost =
        new LoginStatus.Prompt("alice@other", prompt.text(), false, prompt.publicKey());
    List.of(sealed, LoginAnswers.seal(otherHost, "123456"), "123456", "", "a b")
        .forEach(this::offer);
    assertThat(login.status().prompt()).isEqualTo(prompt);
    offer(LoginAnswers.seal(prompt, ""));

    assertThat(second.get()).isEmpty();
    assertThat(starts).hasValue(1);
    assertThat(sealed + login.status()).doesNotContain("123456");
  }

  @Test
  void anAnswerThatComesTooLateIsNotSent() {
    confirm();
    FutureTask<String> answer = ask();

    now = now.plus(Prompter.PATIENCE).plusSeconds(1);
    offer(LoginAnswers.seal(login.status().prompt(), "123456"));

    assertThatThrownBy(answer::get).hasMessageContaining("No answer came within 120 seconds");
    assertThat(login.status().prompt()).isNull();
  }

  @Test
  void removingTheSecretEndsTheWaitForAPush() {
    confirm();

    login.advance(Map.of(), request -> starts.incrementAndGet());
    login.finished(new SiteProblem("SecondFactorRequired", "The socket was closed.", true));

    assertThat(aborts).hasValue(1);
    assertThat(login.status().message()).isEqualTo("The login was cancelled.");
  }

  @Test
  void aLoginThatHasSucceededOutlivesItsSecret() {
    confirm();

    login.finished(null);
    login.advance(Map.of(), request -> starts.incrementAndGet());

    assertThat(aborts).hasValue(0);
    assertThat(login.status().phase()).isEqualTo(Phase.SUCCEEDED);
  }

  private void confirm() {
    offer(LoginAnswers.seal(login.status().prompt(), ""));
    login.onCancel(aborts::incrementAndGet);
  }

  private FutureTask<String> ask() {
    FutureTask<String> answer = new FutureTask<>(() -> login.ask(CODE));
    new Thread(answer).start();
    await().atMost(Duration.ofMinutes(1)).until(() -> login.status().prompt() != null);
    return answer;
  }

  private void offer(String answer) {
    login.advance(
        Map.of(LoginAnswers.ID, "one", LoginAnswers.ANSWER, answer),
        request -> starts.incrementAndGet());
  }
}
