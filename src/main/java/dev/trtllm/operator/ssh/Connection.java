package dev.trtllm.operator.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.ssh.LoginException.Kind;
import dev.trtllm.operator.text.Printable;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import net.schmizz.sshj.connection.channel.OpenFailException;
import net.schmizz.sshj.connection.channel.direct.Session;
import org.jspecify.annotations.Nullable;

/** One login to a site, with two shells, so that a slow command on one does not block the other. */
public final class Connection implements Closeable {
  private final Login login;
  private final Hop hop;
  private final @Nullable Hop jump;
  private final String setup;
  private final Duration timeout;
  private final Lane first = new Lane();
  private final Lane second = new Lane();
  private volatile boolean oneSessionOnly;
  private volatile boolean lost;

  private Connection(Login login, @Nullable Login jump, String setup, Duration timeout) {
    this.login = login;
    this.hop = new Hop(login);
    this.jump = jump == null ? null : new Hop(jump);
    this.setup = setup;
    this.timeout = timeout;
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

  public Login login() {
    return login;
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
    return commands -> {
      if (!oneSessionOnly && !commands.isEmpty()) {
        try {
          if (!second.isOpen()) {
            // After both were closed for being idle, a site's only session must go to the first.
            first.ensureStarted();
          }
          return second.run(commands);
        } catch (ShellException e) {
          if (!oneSessionOnly) {
            throw e;
          }
        }
      }
      return first.run(commands);
    };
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

  private void abort() {
    lost = true;
    hop.abort();
    if (jump != null) {
      jump.abort();
    }
  }

  private void openHops() throws LoginException {
    // A third leaves time to try further addresses of the same name.
    Duration step = timeout.dividedBy(3);
    try (Deadline deadline = new Deadline(timeout, this::abort)) {
      if (jump != null) {
        jump.open(null, step);
        deadline.extend();
      }
      hop.open(jump, step);
    }
  }

  /** The second half of {@link #open}. Closes the connection if it fails. */
  public void startShell() throws LoginException {
    try {
      first.ensureStarted();
    } catch (ShellException e) {
      close();
      throw new LoginException(
          Kind.SHELL_UNAVAILABLE,
          "Logged in as %s, but bash did not start: %s. Logins may be closed for maintenance, the key may be tied to a forced command, or the profile or spec.setup may exit or wait for input. `ssh %s bash -lc true` must work."
              .formatted(login, e.getMessage(), login.host()),
          e);
    }
  }

  /** A shell that starts again when the site has closed it for being idle. */
  private final class Lane implements Shell {
    private Session.@Nullable Command channel;
    private @Nullable FramedShell shell;
    private String chatter = "";

    @Override
    public synchronized List<Reply> run(List<Command> commands) throws ShellException {
      if (commands.isEmpty()) {
        return List.of();
      }
      FramedShell started = ensureStarted();
      chatter();
      try (Deadline deadline = new Deadline(timeout, Connection.this::abort)) {
        try {
          return started.exchange(commands, deadline::extend);
        } catch (IOException e) {
          abort();
          throw ShellException.outcomeUnknown(deadline.explain(e), e);
        }
      }
    }

    /** Empties the error stream, which would otherwise fill up, and keeps its last words. */
    synchronized String chatter() {
      String more = channel == null ? "" : buffered(channel.getErrorStream());
      if (!more.isEmpty()) {
        chatter = Printable.lastWords(chatter + " " + more, 400);
      }
      return chatter;
    }

    synchronized boolean isOpen() {
      return channel != null && channel.isOpen() && !channel.isEOF();
    }

    synchronized FramedShell ensureStarted() throws ShellException {
      if (!isAlive()) {
        throw ShellException.notSent("the connection was lost", null);
      }
      if (shell != null && isOpen()) {
        return shell;
      }
      shell = null;
      try (Deadline deadline = new Deadline(timeout, Connection.this::abort)) {
        FramedShell starting = null;
        try {
          channel = hop.client().startSession().exec(FramedShell.COMMAND);
          starting = new FramedShell(channel.getInputStream(), channel.getOutputStream());
          starting.start(setup);
          shell = starting;
          return starting;
        } catch (IOException | RuntimeException e) {
          if (e instanceof OpenFailException && this == second) {
            oneSessionOnly = true;
            throw ShellException.notSent("the site allows one session only", e);
          }
          String why = deadline.explain(e instanceof IOException io ? io : new IOException(e));
          String said = Printable.lastWords(lastOutput(starting), 400);
          abort();
          throw ShellException.notSent(said.isEmpty() ? why : why + " after \"" + said + "\"", e);
        }
      }
    }

    /** The site's reason, such as the text of /etc/nologin, can be on either stream. */
    private String lastOutput(@Nullable FramedShell failed) {
      if (failed == null || channel == null) {
        return "";
      }
      return failed.unfinished()
          + buffered(channel.getInputStream())
          + buffered(channel.getErrorStream());
    }
  }

  private static String buffered(InputStream stream) {
    try {
      // sshj blocks on a read of no bytes too, and readNBytes(int) ends with one.
      byte[] bytes = new byte[stream.available()];
      return new String(bytes, 0, stream.readNBytes(bytes, 0, bytes.length), UTF_8);
    } catch (IOException closed) {
      return "";
    }
  }
}
