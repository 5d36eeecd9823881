package dev.trtllm.operator.ssh;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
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

  private static final Duration CLOSING = Duration.ofMillis(500);

  /**
   * Keeps the session until we close it. sshj reopens the window as it is read, even once sshd has
   * given the channel's id to another, which then gets too much and ends the whole connection.
   */
  private static final String AWAIT_CLOSE = "exec cat >/dev/null 2>&1";

  private final Connection connection;
  private final Duration timeout;
  private final Semaphore free = new Semaphore(MOST);
  private final Set<Output> open = ConcurrentHashMap.newKeySet();
  private volatile Instant refusedUntil = Instant.MIN;

  StreamSessions(Connection connection, Duration timeout) {
    this.connection = connection;
    this.timeout = timeout;
  }

  /** Empty if all are in use, or the site gives no more. Never waits for one. */
  Optional<InputStream> open(String script) {
    if (Instant.now().isBefore(refusedUntil) || !free.tryAcquire()) {
      return Optional.empty();
    }
    StreamedScript held = new StreamedScript("(\n" + script + "\n) </dev/null\n" + AWAIT_CLOSE);
    Session session = null;
    try (Deadline deadline = Deadline.interrupting(timeout)) {
      connection.startShellsBefore(null);
      session = connection.startSession();
      Output output =
          new Output(session, session.exec(held.commandLine(connection.setup())).getInputStream());
      if (StreamedScript.skipTo(held.mark(), output) == null) {
        open.add(output);
        return Optional.of(output);
      }
    } catch (IOException | RuntimeException e) {
      LOG.debug("No session for a download", e);
    }
    refusedUntil = Instant.now().plus(Lane.AFTER_A_REFUSAL);
    release(session);
    return Optional.empty();
  }

  /** Ends every stream, as its session is needed for something else. Says whether there was any. */
  boolean giveWay() {
    List<Output> all = List.copyOf(open);
    if (!all.isEmpty()) {
      refusedUntil = Instant.now().plus(Lane.AFTER_A_REFUSAL);
      all.forEach(Output::close);
    }
    return !all.isEmpty();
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

  private final class Output extends TimedInput {
    private final Session session;

    Output(Session session, InputStream output) {
      super(output, timeout);
      this.session = session;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      if (!session.isOpen()) {
        // For the reason given at AWAIT_CLOSE, where sshd has closed it for being idle.
        throw new IOException("the session has ended");
      }
      return super.read(bytes, offset, length);
    }

    @Override
    public void close() {
      if (open.remove(this)) {
        release(session);
      }
    }
  }
}
