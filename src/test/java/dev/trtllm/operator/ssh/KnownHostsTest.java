package dev.trtllm.operator.ssh;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Taking one host out of a known_hosts. */
class KnownHostsTest {
  private static final String KEY = " ssh-ed25519 AAAA";

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          22;   login1;                   ;
          22;   LOGIN1;                   ;
          22;   login2;                   login2
          22;   login1,login2;            login2
          22;   login?;                   !login1,login?
          22;   login1,login*;            !login1,login*
          22;   !login1,login?;           !login1,login?
          22;   @cert-authority login*;   @cert-authority !login1,login*
          22;   @revoked *;               @revoked *
          2222; [login1]:2222;            ;
          2222; login1,[login2]:2222;     [login2]:2222
          2222; [login?]:2222;            ![login1]:2222,[login?]:2222
          2222; login*;                   ![login1]:2222,login*
          """)
  void otherHostsKeepTheirKeysAndThisOneHasNone(int port, String before, String after) {
    String kept = String.join("\n", KnownHosts.without(before + KEY, login("login1", port, "")));

    assertThat(kept).isEqualTo(after == null ? "" : after + KEY);
    assertThat(KnownHosts.lists(login("login1", port, kept))).isFalse();
    assertThat(KnownHosts.lists(login("login2", port, kept)))
        .isEqualTo(after != null && !after.startsWith("@revoked"));
  }

  private static Login login(String host, int port, String knownHosts) {
    return new Login(host, port, "alice", new Credentials("test", "", null, null, knownHosts));
  }
}
