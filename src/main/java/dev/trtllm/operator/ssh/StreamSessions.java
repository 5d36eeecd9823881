package dev.trtllm.operator.ssh;

import static java.util.Objects.requireNonNull;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import net.schmizz.sshj.connection.channel.direct.Session;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The few sessions of a connection that each carry one long download. SSH's flow control then makes
 * a slow reader hold up its own session and nothing else.
 */
final class StreamSessions {
  private static final Logger LOG = LoggerFactory.getLogger(StreamSessions.class);

  /** With the three shells, well below the 10 sessions that sshd allows by default. */
  private static final int MOST = 3;

  /** Each refusal is a line in the site's log. */
  private static final Duration AFTER_A_REFUSAL = Duration.ofMinutes(5);

  private static final Duration CLOSING = Duration.ofMillis(500);

  private final Connection connection;
  private final Duration timeout;
  private final Semaphore free = new Semaphore(MOST);
  private volatile Instant refusedUntil = Instant.MIN;

  StreamSessions(Connection connection, Duration timeout) {
    this.connection = connection;
    this.timeout = timeout;
  }

  /** Empty if all are in use, or the site gives no more. Never waits for one. */
  Optional<InputStream> open(StreamedScript script) {
    if (Instant.now().isBefore(refusedUntil) || !free.tryAcquire()) {
      return Optional.empty();
    }
    Session session = null;
    try (Deadline deadline = Deadline.interrupting(timeout)) {
      connection.startShellsBefore(null);
      session = connection.startSession();
      InputStream output = session.exec(script.commandLine(connection.setup())).getInputStream();
      if (StreamedScript.skipTo(script.mark(), output) == null) {
        return Optional.of(new Output(session, output));
      }
    } catch (IOException | RuntimeException e) {
      LOG.debug("No session for a download", e);
    }
    refusedUntil = Instant.now().plus(AFTER_A_REFUSAL);
    release(session);
    return Optional.empty();
  }

  /** sshd counts a session until its command has ended, which on a hung disk may be never. */
  private void release(@Nullable Session session) {
    try (Deadline deadline = Deadline.interrupting(CLOSING)) {
      if (session != null) {
        session.close();
      }
      free.release();
    } catch (IOException unconfirmed) {
      Thread waiting = new Thread(() -> releaseOnceEnded(requireNonNull(session)), "ssh-closing");
      waiting.setDaemon(true);
      waiting.start();
    }
  }

  private void releaseOnceEnded(Session session) {
    try {
      session.join();
    } catch (IOException e) {
      LOG.debug("A session ended with its connection", e);
    }
    free.release();
  }

  /** Gives up on a read that takes too long, and leaves the connection as it is. */
  private final class Output extends FilterInputStream {
    private final Session session;
    private boolean closed;

    Output(Session session, InputStream output) {
      super(output);
      this.session = session;
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      // sshj blocks on a read of no bytes too.
      if (length == 0) {
        return 0;
      }
      if (in.available() > 0) {
        return in.read(bytes, offset, length);
      }
      try (Deadline deadline = Deadline.interrupting(timeout)) {
        return in.read(bytes, offset, length);
      }
    }

    @Override
    public void close() {
      if (!closed) {
        closed = true;
        release(session);
      }
    }
  }
}
