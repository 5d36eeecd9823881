package dev.trtllm.operator.site;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.trtllm.operator.ssh.Credentials;
import dev.trtllm.operator.ssh.InProcessServer;
import dev.trtllm.operator.ssh.Login;
import dev.trtllm.operator.ssh.Prompter;
import dev.trtllm.operator.ssh.Route;
import dev.trtllm.operator.ssh.StandInFactor;
import dev.trtllm.operator.ssh.StandInFactor.Round;
import dev.trtllm.operator.tracker.Limits;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.sshd.common.session.Session;
import org.apache.sshd.common.session.SessionListener;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** When a site logs in by itself, and when it waits for a person. */
@Timeout(value = 3, unit = TimeUnit.MINUTES)
class SiteLoginTest {
  private static final Duration PATIENT = Duration.ofMinutes(1);

  private final AtomicInteger connections = new AtomicInteger();
  private final AtomicInteger losses = new AtomicInteger();
  private final List<Boolean> counted = new CopyOnWriteArrayList<>();
  private final SiteListener listener =
      new SiteListener() {
        @Override
        public void loggedIn(boolean succeeded) {
          counted.add(succeeded);
        }

        @Override
        public void loginRequired(boolean required) {}

        @Override
        public void watched() {}

        @Override
        public void ran(String command, boolean succeeded) {}
      };
  private final LoginFailover failover = new LoginFailover(new RejectedLogins(), listener, PATIENT);
  private final SiteLogin login =
      new SiteLogin(failover, listener, PATIENT, losses::incrementAndGet);

  @TempDir Path home;
  private InProcessServer site;
  private Runnable cancel;

  @BeforeEach
  void start() throws IOException {
    site = new InProcessServer(home);
    site.server.addSessionListener(
        new SessionListener() {
          @Override
          public void sessionCreated(Session session) {
            connections.incrementAndGet();
          }
        });
  }

  @AfterEach
  void stop() throws IOException {
    login.close();
    site.close();
  }

  @Test
  void waitingForAPersonCostsOneConnectionAndNoRejection() throws Exception {
    StandInFactor factor = askForCodes();
    SiteSettings settings = settings(site.login(), null);

    login.maintain(settings, Instant.MIN);
    login.pause().reset();

    assertThat(login.maintain(settings, Instant.MIN)).isEqualTo(Instant.MAX);
    assertThat(login.trouble().needsLogin()).isTrue();
    assertThat(connections).hasValue(1);
    assertThat(factor.started).hasValue(0);
    assertThat(counted).isEmpty();
  }

  @Test
  void newKeysKeepTheConnectionAndItsLossStartsNoOther() throws Exception {
    askForCodes();
    SiteSettings settings = settings(site.login(), null);
    login.adopt(failover.logIn(settings.access(), answering("right")), settings);
    Credentials old = site.login().credentials();
    SiteSettings edited =
        settings(site.login().with(old.withKnownHosts(old.knownHosts() + "\n")), null);

    login.maintain(edited, Instant.MIN);
    assertThat(login.trouble()).isNull();
    login.link().keepAlive();

    site.server.getActiveSessions().forEach(session -> session.close(true));
    await().atMost(PATIENT).until(() -> losses.get() > 0);
    login.maintain(edited, Instant.MAX);

    assertThat(login.trouble().message()).contains("was lost");
    assertThat(connections).hasValue(1);
  }

  @Test
  void givingUpAfterTheAnswerWasAcceptedKeepsTheConnection() throws Exception {
    askForCodes();
    SiteSettings settings = settings(site.login(), null);
    login.adopt(failover.logIn(settings.access(), answering("right")), settings);

    cancel.run();

    assertThat(login.link().isAlive()).isTrue();
    login.link().keepAlive();
  }

  @Test
  void wrongAnswersNeverAddUpToABan() {
    StandInFactor factor = askForCodes();
    SiteSettings.Access access = settings(site.login(), null).access();

    for (int i = 0; i < 4; i++) {
      assertThatThrownBy(() -> failover.logIn(access, answering("wrong")))
          .hasMessageContaining("did not accept");
    }

    assertThatThrownBy(() -> failover.logIn(access, answering("right")))
        .hasMessageContaining("To avoid a ban");
    assertThat(factor.started).hasValue(4);
  }

  @Test
  void aLoginByKeyThatHasLastedItsTimeIsReplaced() {
    Duration hour = Duration.ofHours(1);
    Instant due = login.maintain(settings(site.login(), hour), Instant.MIN);
    SiteConnection first = login.link();
    assertThat(due).isEqualTo(first.connection().opened().plus(hour));

    login.maintain(settings(site.login(), Duration.ofNanos(1)), Instant.MIN);

    assertThat(first.isAlive()).isFalse();
    assertThat(login.trouble()).isNull();
    assertThat(counted).containsExactly(true, true);
  }

  private StandInFactor askForCodes() {
    return new StandInFactor(
        site, "publickey,keyboard-interactive", List.of("right"), Round.asking("Code: "));
  }

  private SiteSettings settings(Login account, Duration longest) {
    return new SiteSettings(
        new SiteSettings.Access(new Route(List.of(account), null), ""),
        home.toString(),
        home + "/markers",
        new Limits(1, 1, PATIENT, PATIENT),
        longest);
  }

  private Prompter answering(String answer) {
    return new Prompter() {
      @Override
      public String ask(Prompt prompt) {
        return answer;
      }

      @Override
      public void show(String text) {}

      @Override
      public void onCancel(Runnable abort) {
        cancel = abort;
      }
    };
  }
}
