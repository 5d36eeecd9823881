package dev.trtllm.operator.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.text.Printable;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import net.schmizz.sshj.connection.channel.OpenFailException;
import net.schmizz.sshj.connection.channel.direct.Session;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One shell of a connection, which starts again when it has ended. A shell that fails takes its
 * connection with it, unless a person would have to log in again or no run depends on it.
 */
final class Lane implements Shell {
  /** Each refusal is a line in the site's log. */
  static final Duration AFTER_A_REFUSAL = Duration.ofMinutes(5);

  private static final Logger LOG = LoggerFactory.getLogger(Lane.class);
  private static final Duration CLOSING = Duration.ofSeconds(2);

  private final Connection connection;
  private final Duration timeout;
  private final Need need;
  private volatile Session.@Nullable Command channel;
  private @Nullable FramedShell shell;
  private String chatter = "";
  private volatile boolean outdated;
  private volatile Instant refusedUntil = Instant.MIN;
  private volatile boolean hadSession;

  /** How much a lane matters. */
  enum Need {
    REQUIRED,
    /** The site may refuse its session. */
    OPTIONAL,
    /** It is also the first to give its session up, and its failures are its own. */
    EXPENDABLE
  }

  Lane(Connection connection, Duration timeout, Need need) {
    this.connection = connection;
    this.timeout = timeout;
    this.need = need;
  }

  @Override
  public synchronized List<Reply> run(List<Command> commands) throws ShellException {
    if (commands.isEmpty()) {
      return List.of();
    }
    FramedShell started = ensureStarted();
    chatter();
    Deadline deadline = deadline();
    try (deadline) {
      return started.exchange(commands, deadline::extend);
    } catch (IOException e) {
      giveUp();
      throw ShellException.outcomeUnknown(deadline.explain(e), e);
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

  /** Does not wait for a command that is under way. */
  boolean isOpen() {
    Session.Command current = channel;
    return current != null && current.isOpen() && !current.isEOF();
  }

  boolean wasRefused() {
    return Instant.now().isBefore(refusedUntil);
  }

  /** Ends the shell, as its session is needed for something else. Says whether it had one. */
  boolean giveWay() {
    boolean open = isOpen();
    if (open) {
      refuse();
      closeChannel();
    }
    return open;
  }

  /** The output of a command that ends the shell, as it comes. */
  synchronized InputStream stream(Command last) throws IOException {
    FramedShell started = ensureStarted();
    outdated = true;
    try (Deadline deadline = deadline()) {
      return new TimedInput(started.stream(last), timeout);
    }
  }

  /** Whether the site gave a session for the latest start. */
  boolean hadSession() {
    return hadSession;
  }

  /** Makes the next command start a new shell. One that is under way goes on. */
  void outdate() {
    outdated = true;
    refusedUntil = Instant.MIN;
  }

  synchronized FramedShell ensureStarted() throws ShellException {
    if (!connection.isAlive()) {
      throw ShellException.notSent("the connection was lost", null);
    }
    if (shell != null && isOpen() && !outdated) {
      return shell;
    }
    closeChannel();
    outdated = false;
    hadSession = false;
    FramedShell starting = null;
    Deadline deadline = deadline();
    try (deadline) {
      channel = startSession().exec(FramedShell.COMMAND);
      hadSession = true;
      starting = new FramedShell(channel.getInputStream(), channel.getOutputStream());
      starting.start(connection.setup());
      shell = starting;
      return starting;
    } catch (IOException | RuntimeException e) {
      if (need != Need.REQUIRED && (e instanceof OpenFailException || !endsConnection())) {
        refuse();
      }
      if (need != Need.REQUIRED && e instanceof OpenFailException) {
        throw ShellException.notSent("the site allows one session only", e);
      }
      String why = deadline.explain(e instanceof IOException io ? io : new IOException(e));
      String said = Printable.lastWords(lastOutput(starting), 400);
      giveUp();
      throw ShellException.notSent(said.isEmpty() ? why : why + " after \"" + said + "\"", e);
    }
  }

  /**
   * sshd frees a closed session only after it has handled the packets that came with the close, so
   * with MaxSessions 1 it can refuse the very next one.
   */
  private Session startSession() throws IOException {
    try {
      return connection.startSession();
    } catch (OpenFailException e) {
      boolean freed = need != Need.EXPENDABLE && connection.freeSessions();
      if (need != Need.REQUIRED && !freed) {
        throw e;
      }
      return connection.startSession();
    }
  }

  private Deadline deadline() {
    return endsConnection()
        ? new Deadline(timeout, connection::abort)
        : Deadline.interrupting(timeout);
  }

  private boolean endsConnection() {
    return need != Need.EXPENDABLE && !connection.isInteractive();
  }

  private void refuse() {
    refusedUntil = need == Need.EXPENDABLE ? Instant.now().plus(AFTER_A_REFUSAL) : Instant.MAX;
  }

  private void giveUp() {
    if (endsConnection()) {
      connection.abort();
    } else {
      closeChannel();
    }
  }

  /** sshd confirms only once the command has ended, which a hung one never does. */
  synchronized void closeChannel() {
    Session.Command old = channel;
    channel = null;
    shell = null;
    chatter = "";
    if (old != null) {
      try (Deadline deadline = Deadline.interrupting(CLOSING)) {
        old.close();
      } catch (IOException e) {
        LOG.debug("The end of a session was not confirmed", e);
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
