package dev.trtllm.operator.ssh;

import dev.trtllm.operator.ssh.LoginException.Kind;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import net.schmizz.sshj.connection.channel.direct.Session;
import org.jspecify.annotations.Nullable;

/**
 * One login to a site, with several shells, so that a slow command on one does not block the
 * others. Each starts when it is first used.
 */
public final class Connection implements Closeable {
  private final @Nullable Hop jump;
  private final Duration timeout;
  private final Lane first;
  private final Lane second;
  private final Lane third;
  private final StreamSessions streams;
  private volatile Instant opened = Instant.now();
  private volatile Hop hop;
  private volatile String setup;
  private volatile boolean lost;

  private Connection(Login login, @Nullable Login jump, String setup, Duration timeout) {
    this.hop = new Hop(login);
    this.jump = jump == null ? null : new Hop(jump);
    this.setup = setup;
    this.timeout = timeout;
    this.first = new Lane(this, timeout, Lane.Need.REQUIRED);
    this.second = new Lane(this, timeout, Lane.Need.OPTIONAL);
    this.third = new Lane(this, timeout, Lane.Need.EXPENDABLE);
    this.streams = new StreamSessions(this, timeout);
  }

  /**
   * Logs in and starts the first shell.
   *
   * @param timeout for the login and for each reply; passing it ends the connection
   */
  public static Connection open(Login login, @Nullable Login jump, String setup, Duration timeout)
      throws LoginException {
    Connection connection = authenticate(login, jump, setup, timeout);
    connection.startShell();
    return connection;
  }

  /** The first half of {@link #open}, which runs nothing of the account's. */
  public static Connection authenticate(
      Login login, @Nullable Login jump, String setup, Duration timeout) throws LoginException {
    Connection connection = new Connection(login, jump, setup, timeout);
    try {
      connection.openHops();
      return connection;
    } catch (LoginException | RuntimeException e) {
      connection.close();
      throw e;
    }
  }

  /**
   * The same, with a person to answer the site's prompts. The jump host is logged in to once,
   * however many login nodes are down.
   */
  public static Connection authenticate(
      Route route, String setup, Duration timeout, Prompter prompter) throws LoginException {
    Connection connection = new Connection(route.logins().get(0), route.jump(), setup, timeout);
    prompter.onCancel(connection::abort);
    try {
      connection.openHops(route.logins(), prompter);
      // The answers are spent, so giving up on a slow first check must not cost another login.
      prompter.onCancel(() -> {});
      connection.opened = Instant.now();
      return connection;
    } catch (LoginException | RuntimeException e) {
      connection.close();
      throw e;
    }
  }

  public Login login() {
    return hop.login();
  }

  public Instant opened() {
    return opened;
  }

  /** Whether it took a person to log in. If so, no failure of a shell ends the connection. */
  public boolean isInteractive() {
    return hop.isInteractive() || (jump != null && jump.isInteractive());
  }

  /** Whether a login along this route could have arrived where this one did, whatever its keys. */
  public boolean follows(Route route) {
    Login gate = route.jump();
    return route.logins().stream().anyMatch(login()::hasDestinationOf)
        && (jump == null ? gate == null : gate != null && gate.hasDestinationOf(jump.login()));
  }

  /** The next commands get new shells, which load the profile again and then run this set-up. */
  public void restartShells(String newSetup) {
    setup = newSetup;
    first.outdate();
    second.outdate();
    third.outdate();
  }

  /** Tells of the connection's end, even while no command runs. */
  public void onLoss(Runnable listener) {
    hop.client()
        .getTransport()
        .setDisconnectListener(
            (reason, message) -> {
              lost = true;
              listener.run();
            });
  }

  /** The last words of the profile and the set-up. */
  public String greeting() {
    return first.chatter();
  }

  public Shell firstShell() {
    return first;
  }

  /** Shares the first shell where the site allows one session only. */
  public Shell secondShell() {
    return optional(second, first);
  }

  /**
   * For work that no run waits for. Shares the second shell where the site has no more sessions.
   */
  public Shell thirdShell() {
    return optional(third, secondShell());
  }

  /** A script's output from a session of its own, if one can be spared. */
  public Optional<InputStream> stream(String script) {
    return streams.open(script);
  }

  /** As {@link FramedShell#stream}, on the first shell. The next command starts another. */
  public InputStream streamFromShell(Command last) throws IOException {
    return first.stream(last);
  }

  /** Takes back the sessions that no run waits for, and says whether there were any. */
  boolean freeSessions() {
    return streams.giveWay() || third.giveWay();
  }

  private Shell optional(Lane lane, Shell otherwise) {
    return commands -> {
      if (!lane.wasRefused() && !commands.isEmpty()) {
        try {
          if (!lane.isOpen()) {
            startShellsBefore(lane);
          }
          return lane.run(commands);
        } catch (ShellException e) {
          if (!lane.wasRefused()) {
            throw e;
          }
        }
      }
      return otherwise.run(commands);
    };
  }

  /**
   * A site's few sessions must go to the shells that matter most, also after they were closed for
   * being idle. With null, this starts them all.
   */
  void startShellsBefore(@Nullable Lane later) throws ShellException {
    for (Lane lane :
        Stream.of(first, second, third).takeWhile(each -> !each.equals(later)).toList()) {
      try {
        if (!lane.isOpen() && !lane.wasRefused()) {
          lane.ensureStarted();
        }
      } catch (ShellException e) {
        if (!lane.wasRefused()) {
          throw e;
        }
      }
    }
  }

  public boolean isAlive() {
    return !lost && hop.client().isConnected();
  }

  @Override
  public void close() {
    lost = true;
    try (Deadline deadline = new Deadline(Duration.ofSeconds(2), this::abort)) {
      hop.close();
      if (jump != null) {
        jump.close();
      }
    }
  }

  void closeShell() {
    first.closeChannel();
  }

  Session startSession() throws IOException {
    return hop.client().startSession();
  }

  String setup() {
    return setup;
  }

  void abort() {
    lost = true;
    hop.abort();
    if (jump != null) {
      jump.abort();
    }
  }

  private void openHops() throws LoginException {
    try (Deadline deadline = new Deadline(timeout, this::abort)) {
      if (jump != null) {
        connect(jump, null);
        jump.authenticate(null);
        deadline.extend();
      }
      connect(hop, jump);
      hop.authenticate(null);
    }
  }

  private void openHops(List<Login> logins, Prompter prompter) throws LoginException {
    if (jump != null) {
      openHop(jump, null, prompter);
    }
    Failover.open(
        logins,
        login -> {
          hop.close();
          hop = new Hop(login);
          openHop(hop, jump, prompter);
          return hop;
        });
  }

  private void openHop(Hop next, @Nullable Hop via, Prompter prompter) throws LoginException {
    try (Deadline deadline = new Deadline(timeout, via == null ? next::abort : this::abort)) {
      connect(next, via);
    }
    if (lost) {
      throw new LoginException(Kind.SECOND_FACTOR_REQUIRED, "The login was cut short.", null);
    }
    next.authenticate(prompter);
  }

  private void connect(Hop next, @Nullable Hop via) throws LoginException {
    // A third leaves time to try further addresses of the same name.
    next.connect(via, timeout.dividedBy(3));
  }

  /**
   * The second half of {@link #open}. Closes the connection if it fails, unless it is interactive.
   */
  public void startShell() throws LoginException {
    try {
      first.ensureStarted();
    } catch (ShellException e) {
      if (!isInteractive()) {
        close();
      } else if (!first.hadSession()) {
        throw new LoginException(
            Kind.HOST_UNREACHABLE,
            "%s gives no new session (%s). The network may be down, or hung commands may hold all its sessions. If this lasts, log in again."
                .formatted(login(), e.getMessage()),
            e);
      }
      throw new LoginException(
          Kind.SHELL_UNAVAILABLE,
          "Logged in as %s, but bash did not start: %s. Logins may be closed for maintenance, the key may be tied to a forced command, or the profile or spec.setup may exit or wait for input. `ssh %s bash -lc true` must work."
              .formatted(login(), e.getMessage(), login().host()),
          e);
    }
  }
}
