package dev.trtllm.operator.ssh;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Map;
import net.schmizz.sshj.connection.channel.direct.SessionChannel;
import org.jspecify.annotations.Nullable;

/** One command in a session of its own, which can have a terminal. */
public final class RemoteProcess extends Process {
  /** What OpenSSH also exits with when the command's own status never came. */
  public static final int LOST = 255;

  private final SessionChannel session;

  /** A terminal's type and size. */
  public record Pty(String type, int rows, int columns) {}

  private RemoteProcess(SessionChannel session) {
    this.session = session;
  }

  /** Ends the connection's shell first, since a site may allow one session only. */
  public static RemoteProcess start(Connection connection, StreamedScript script, @Nullable Pty pty)
      throws IOException {
    connection.closeShell();
    SessionChannel session = (SessionChannel) connection.startSession();
    if (pty != null) {
      session.allocatePTY(pty.type(), pty.columns(), pty.rows(), 0, 0, Map.of());
    }
    session.exec(script.commandLine(connection.setup()));
    return new RemoteProcess(session);
  }

  public void resize(int rows, int columns) throws IOException {
    session.changeWindowDimensions(columns, rows, 0, 0);
  }

  @Override
  public OutputStream getOutputStream() {
    return session.getOutputStream();
  }

  @Override
  public InputStream getInputStream() {
    return session.getInputStream();
  }

  @Override
  public InputStream getErrorStream() {
    return session.getErrorStream();
  }

  @Override
  public int waitFor() {
    try {
      session.join();
    } catch (IOException lost) {
      return LOST;
    }
    return exitValue();
  }

  @Override
  public int exitValue() {
    if (session.isOpen()) {
      throw new IllegalThreadStateException("the command has not ended");
    }
    return requireNonNullElse(session.getExitStatus(), LOST);
  }

  @Override
  public void destroy() {
    try (Deadline deadline = Deadline.interrupting(Duration.ofSeconds(2))) {
      session.close();
    } catch (IOException unconfirmed) {
      // The connection is closed next, which ends it too.
    }
  }
}
