package dev.trtllm.operator.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A TCP relay on loopback that delays each direction by half a round trip, and counts round trips.
 */
final class SlowLink implements AutoCloseable {
  private final ServerSocket server = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
  private final int target;
  private final Duration oneWay;
  private final AtomicBoolean answered = new AtomicBoolean(true);
  private final AtomicInteger roundTrips = new AtomicInteger();

  SlowLink(int target, Duration roundTrip) throws IOException {
    this.target = target;
    this.oneWay = roundTrip.dividedBy(2);
    background(this::accept);
  }

  int port() {
    return server.getLocalPort();
  }

  /** How often a client has spoken again after hearing from the server. */
  int roundTrips() {
    return roundTrips.get();
  }

  @Override
  public void close() throws IOException {
    server.close();
  }

  private void accept() throws IOException {
    while (!server.isClosed()) {
      Socket client = server.accept();
      Socket upstream = new Socket(InetAddress.getLoopbackAddress(), target);
      background(
          () ->
              carry(
                  client, upstream, () -> roundTrips.addAndGet(answered.getAndSet(false) ? 1 : 0)));
      background(() -> carry(upstream, client, () -> answered.set(true)));
    }
  }

  private void carry(Socket from, Socket to, Runnable onArrival) throws IOException {
    to.setTcpNoDelay(true);
    ScheduledExecutorService later = Executors.newSingleThreadScheduledExecutor();
    byte[] buffer = new byte[64 << 10];
    try {
      for (int count = from.getInputStream().read(buffer);
          count > 0;
          count = from.getInputStream().read(buffer)) {
        byte[] bytes = Arrays.copyOf(buffer, count);
        delay(
            later,
            () -> {
              onArrival.run();
              to.getOutputStream().write(bytes);
            });
      }
    } finally {
      delay(later, to::close);
      later.shutdown();
    }
  }

  private interface Io {
    void run() throws IOException;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The task catches all that it can throw.
  private void delay(ScheduledExecutorService later, Io io) {
    later.schedule(() -> untilClosed(io), oneWay.toNanos(), TimeUnit.NANOSECONDS);
  }

  private static void background(Io io) {
    Thread thread = new Thread(() -> untilClosed(io));
    thread.setDaemon(true);
    thread.start();
  }

  private static void untilClosed(Io io) {
    try {
      io.run();
    } catch (IOException closed) {
      // One end has gone, which is how a connection ends.
    }
  }
}
