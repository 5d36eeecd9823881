package dev.trtllm.operator.site;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.trtllm.operator.ssh.Connection;
import dev.trtllm.operator.ssh.Credentials;
import dev.trtllm.operator.ssh.Login;
import dev.trtllm.operator.ssh.LoginException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RejectedLoginsTest {
  private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  /** Any refusal will do, and an unreadable key gives one without a connection. */
  private final LoginException why =
      catchThrowableOfType(
          LoginException.class, () -> Connection.open(login(0), null, "", Duration.ofMinutes(1)));

  private final RejectedLogins rejections = new RejectedLogins();

  @Test
  void aNewBadKeyEverySecondNeverMakesFiveFailuresInTenMinutes() {
    List<Instant> failures = new ArrayList<>();

    for (int second = 0; second < 3600; second++) {
      Instant now = START.plusSeconds(second);
      if (rejections.pausedUntil(login(second), now).isEmpty()) {
        rejections.add(login(second), why, now);
        failures.add(now);
      }
    }

    assertThat(failures).hasSizeGreaterThan(20);
    for (int i = 4; i < failures.size(); i++) {
      assertThat(Duration.between(failures.get(i - 4), failures.get(i)))
          .isGreaterThan(Duration.ofMinutes(10));
    }
    assertThat(rejections.pausedUntil(login(0).at("other"), START.plusSeconds(3599))).isEmpty();
  }

  @Test
  void theSameKeyWaitsFifteenMinutesAndAnotherNotAtAll() {
    rejections.add(login(1), why, START);

    assertThat(rejections.standing(login(2), START)).isEmpty();
    assertThat(rejections.standing(login(1), START.plusSeconds(899))).contains(why);
    assertThat(rejections.standing(login(1), START.plusSeconds(900))).isEmpty();
  }

  private static Login login(int key) {
    return new Login(
        "127.0.0.1", 0, "alice", new Credentials("Secret ssh", "key " + key, null, null, ""));
  }
}
