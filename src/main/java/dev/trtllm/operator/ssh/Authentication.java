package dev.trtllm.operator.ssh;

import com.hierynomus.sshj.userauth.certificate.Certificate;
import dev.trtllm.operator.ssh.LoginException.Kind;
import dev.trtllm.operator.text.Printable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import net.schmizz.sshj.SSHClient;
import net.schmizz.sshj.userauth.UserAuthException;
import net.schmizz.sshj.userauth.keyprovider.KeyPairWrapper;
import net.schmizz.sshj.userauth.method.AuthKeyboardInteractive;
import net.schmizz.sshj.userauth.method.AuthMethod;
import net.schmizz.sshj.userauth.method.AuthNone;
import net.schmizz.sshj.userauth.method.AuthPassword;
import net.schmizz.sshj.userauth.method.AuthPublickey;
import net.schmizz.sshj.userauth.password.PasswordUtils;
import org.jspecify.annotations.Nullable;

/** Proves who we are to one host: by key, and then by whatever else it asks of a person. */
final class Authentication {
  private static final String KEY = "publickey";
  private static final String KEYBOARD = "keyboard-interactive";
  private static final String PASSWORD = "password";

  /** For one method, with all its prompts and the wait for a push. */
  private static final Duration METHOD_TIMEOUT = Duration.ofMinutes(10);

  private final SSHClient client;
  private final Login login;
  private final @Nullable Identity identity;

  Authentication(SSHClient client, Login login, @Nullable Identity identity) {
    this.client = client;
    this.login = login;
    this.identity = identity;
  }

  /**
   * Nothing is offered twice. Without a prompter no other method than the key is even started,
   * since that alone can send a push.
   *
   * @return whether a person was needed
   * @throws IOException that is no LoginException, if the connection failed before any prompt
   */
  boolean run(@Nullable Prompter prompter) throws IOException {
    if (identity == null ? passes(new AuthNone()) : passesWithKey(identity)) {
      return false;
    }
    List<String> allowed = allowed();
    if (identity != null && !partlyAccepted() && (allowed.isEmpty() || allowed.contains(KEY))) {
      throw keyRejected(identity);
    }
    if (!allowed.contains(KEYBOARD) && !allowed.contains(PASSWORD)) {
      throw unsupported();
    }
    if (prompter == null) {
      throw new LoginException(
          Kind.SECOND_FACTOR_REQUIRED,
          "%s asks for a second factor or a password (%s)%s."
              .formatted(
                  login.host(),
                  allowedInWords(),
                  identity == null ? ", and " + login.credentials() + " has no key" : ""),
          null);
    }
    int usual = client.getTransport().getTimeoutMs();
    client.getTransport().setTimeoutMs((int) METHOD_TIMEOUT.toMillis());
    Challenges challenges = new Challenges(login, prompter, client.getUserAuth()::getBanner);
    try {
      askPerson(challenges);
      return true;
    } catch (LoginException e) {
      throw e;
    } catch (IOException e) {
      throw cutShort(challenges, e);
    } finally {
      client.getTransport().setTimeoutMs(usual);
    }
  }

  private void askPerson(Challenges challenges) throws IOException {
    List<String> left = new ArrayList<>(List.of(KEYBOARD, PASSWORD));
    while (true) {
      String method = left.stream().filter(allowed()::contains).findFirst().orElse(null);
      if (method == null) {
        throw unsupported();
      }
      left.remove(method);
      int answered = challenges.answered();
      challenges.showBanner();
      if (passes(
          method.equals(KEYBOARD)
              ? new AuthKeyboardInteractive(challenges)
              : new AuthPassword(
                  PasswordUtils.createOneOff(challenges.ask(login + "'s password: ", false))))) {
        return;
      }
      challenges.showBanner();
      if (allowed().contains(method)) {
        // Some servers list keyboard-interactive with nothing behind it.
        boolean unused = challenges.answered() == answered && challenges.lastWords().isEmpty();
        if (!unused || left.stream().noneMatch(allowed()::contains)) {
          throw refused(challenges);
        }
      } else if (identity != null && allowed().contains(KEY)) {
        // This site wants the key last.
        if (passesWithKey(identity)) {
          return;
        }
        if (allowed().contains(KEY)) {
          throw keyRejected(identity);
        }
      }
    }
  }

  private boolean passesWithKey(Identity key) throws IOException {
    try {
      return passes(
          new AuthPublickey(new KeyPairWrapper(key.keys())) {
            /** A rejected RSA key would be offered twice more, each a step towards a ban. */
            @Override
            public boolean shouldRetry() {
              return false;
            }
          });
    } catch (IOException e) {
      throw isHangUpForFailures(e) ? keyRejected(key) : e;
    }
  }

  private boolean passes(AuthMethod method) throws IOException {
    try {
      client.auth(login.user(), method);
      return true;
    } catch (UserAuthException e) {
      // sshj reports a time-out or a lost connection as exhausted methods too, but with a cause.
      if (e.getCause() != null) {
        throw e;
      }
      return false;
    }
  }

  /** With MaxAuthTries 1, sshd rejects by hanging up. */
  private static boolean isHangUpForFailures(IOException e) {
    return Hop.rootWords(e).contains("Too many authentication failures");
  }

  private boolean partlyAccepted() {
    return client.getUserAuth().hadPartialSuccess();
  }

  private List<String> allowed() {
    List<String> methods = new ArrayList<>();
    client.getUserAuth().getAllowedMethods().forEach(methods::add);
    return methods;
  }

  private String allowedInWords() {
    return Printable.lastWords(String.join(", ", allowed()), 100);
  }

  private LoginException keyRejected(Identity key) {
    String remedy =
        key.keys().getPublic() instanceof Certificate<?> certificate
            ? "Its certificate is for %s, from %s. Check ssh.user, the site's clock, and that the site trusts the authority."
                .formatted(
                    Printable.lastWords(String.join(", ", certificate.getValidPrincipals()), 100),
                    certificate.getValidAfter().toInstant())
            : "Add its public half to that account's authorized_keys, or store another key.";
    return new LoginException(
        Kind.KEY_REJECTED,
        "%s rejected the key %s from %s for user %s. %s%s"
            .formatted(
                login.host(),
                KnownHosts.fingerprint(key.keys().getPublic()),
                login.credentials(),
                login.user(),
                remedy,
                allowed().contains(KEYBOARD) || allowed().contains(PASSWORD)
                    ? " If you log in there without a key, store none, as `kubectl trtllm connect"
                        + " --no-key` does."
                    : ""),
        null,
        login);
  }

  private LoginException unsupported() {
    return identity == null && allowed().contains(KEY)
        ? new LoginException(
            Kind.KEY_MISSING,
            "%s asks for a key, and %s has no key ssh-privatekey. Store the private key, such as ~/.ssh/id_ed25519, under that name."
                .formatted(login.host(), login.credentials()),
            null)
        : new LoginException(
            Kind.SECOND_FACTOR_REQUIRED,
            "%s asks for a kind of login that is not supported (%s). Ask the site for a certificate or an automation account."
                .formatted(login.host(), allowedInWords()),
            null);
  }

  private LoginException refused(Challenges challenges) {
    String said = challenges.lastWords();
    return new LoginException(
        Kind.SECOND_FACTOR_REQUIRED,
        "%s did not accept the %s%s. It was not attempted again."
            .formatted(
                login,
                challenges.answered() == 0 ? "login" : "answer",
                said.isEmpty() ? ", and gave no reason" : ", and said \"" + said + "\""),
        null,
        login);
  }

  private LoginException cutShort(Challenges challenges, IOException cause) {
    String unanswered = challenges.unanswered();
    if (unanswered == null && isHangUpForFailures(cause)) {
      return refused(challenges);
    }
    // The cause is left out, because it has the site's words as they came.
    return new LoginException(
        Kind.SECOND_FACTOR_REQUIRED,
        unanswered != null
            ? unanswered
            : "%s ended the connection during the login (%s). An answer may have come too late."
                .formatted(login, Printable.lastWords(challenges.plain(Hop.rootWords(cause)), 200)),
        null);
  }
}
