package dev.trtllm.operator.site;

import dev.trtllm.operator.ssh.Connection;
import dev.trtllm.operator.ssh.Failover;
import dev.trtllm.operator.ssh.Login;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.Prompter;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Logs in to one site: through its login nodes in turn, and never often enough to be banned. */
final class LoginFailover {
  private final RejectedLogins rejections;
  private final SiteListener listener;
  private final Duration timeout;
  private SiteSettings.@Nullable Access proven;

  /** No login node took us. */
  static final class Refused extends Exception {
    private final transient SiteProblem trouble;

    Refused(SiteProblem trouble) {
      super(trouble.message());
      this.trouble = trouble;
    }

    SiteProblem trouble() {
      return trouble;
    }
  }

  LoginFailover(RejectedLogins rejections, SiteListener listener, Duration timeout) {
    this.rejections = rejections;
    this.listener = listener;
    this.timeout = timeout;
  }

  Connection logIn(SiteSettings.Access access) throws Refused {
    try {
      return Failover.open(access.route().logins(), login -> logIn(login, access));
    } catch (LoginException e) {
      throw new Refused(trouble(e));
    }
  }

  /**
   * For any thread. A rejected key may be offered again, as the person may have just fixed that. No
   * gate is held, since other sites would then wait for the person too.
   */
  Connection logIn(SiteSettings.Access access, Prompter prompter) throws Refused {
    for (Login hop :
        Stream.concat(Stream.ofNullable(access.route().jump()), access.route().logins().stream())
            .toList()) {
      Optional<Instant> paused = rejections.pausedUntil(hop, Instant.now());
      if (paused.isPresent()) {
        throw new Refused(
            new SiteProblem(
                "LoginPaused",
                "%s has rejected several logins lately. To avoid a ban, no other is attempted before %s."
                    .formatted(hop.host(), paused.get().truncatedTo(ChronoUnit.SECONDS)),
                false));
      }
    }
    try {
      Connection connection =
          Connection.authenticate(access.route(), access.setup(), timeout, prompter);
      listener.loggedIn(true);
      return connection;
    } catch (LoginException e) {
      listener.loggedIn(false);
      Optional.ofNullable(e.rejected()).ifPresent(login -> rejections.add(login, e, Instant.now()));
      throw new Refused(new SiteProblem(e.kind().reason(), e.getMessage(), true));
    }
  }

  private Connection logIn(Login login, SiteSettings.Access access) throws LoginException, Refused {
    Connection connection =
        access.equals(proven) ? open(login, access) : tryUnproven(login, access);
    proven = access;
    startShell(connection);
    return connection;
  }

  private Connection tryUnproven(Login login, SiteSettings.Access access)
      throws LoginException, Refused {
    synchronized (rejections.gate(login)) {
      for (Login hop : hops(login, access)) {
        Optional<Instant> paused = rejections.pausedUntil(hop, Instant.now());
        if (paused.isPresent() && rejections.standing(hop, Instant.now()).isEmpty()) {
          throw new Refused(
              new SiteProblem(
                  "LoginPaused",
                  "%s has rejected several keys lately. To avoid a ban, this one is not tried before %s."
                      .formatted(hop.host(), paused.get().truncatedTo(ChronoUnit.SECONDS)),
                  false));
        }
      }
      return open(login, access);
    }
  }

  private Connection open(Login login, SiteSettings.Access access) throws LoginException {
    for (Login hop : hops(login, access)) {
      Optional<LoginException> standing = rejections.standing(hop, Instant.now());
      if (standing.isPresent()) {
        throw standing.get();
      }
    }
    try {
      return Connection.authenticate(login, access.route().jump(), access.setup(), timeout);
    } catch (LoginException e) {
      if (e.kind() != LoginException.Kind.SECOND_FACTOR_REQUIRED) {
        listener.loggedIn(false);
      }
      Login rejected = e.rejected();
      if (rejected != null) {
        rejections.add(rejected, e, Instant.now());
        proven = null;
      }
      throw e;
    }
  }

  /** Outside the gate, where a profile or setup that hangs holds up no other site. */
  private void startShell(Connection connection) throws LoginException {
    try {
      connection.startShell();
      listener.loggedIn(true);
    } catch (LoginException e) {
      listener.loggedIn(false);
      throw e;
    }
  }

  private static List<Login> hops(Login login, SiteSettings.Access access) {
    return Stream.concat(Stream.ofNullable(access.route().jump()), Stream.of(login)).toList();
  }

  private static SiteProblem trouble(LoginException e) {
    String wait =
        e.rejected() == null
            ? ""
            : " To avoid a ban, the same Secret is tried only every 15 minutes; any change to its"
                + " keys is tried at once.";
    return new SiteProblem(e.kind().reason(), e.getMessage() + wait, e.kind().needsPerson());
  }
}
