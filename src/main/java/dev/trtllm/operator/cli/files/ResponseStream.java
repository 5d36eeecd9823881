package dev.trtllm.operator.cli.files;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.client.http.AsyncBody;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The body of an answer from the Kubernetes client, read as it arrives. The client's own stream
 * copies one byte at a time, which would more than double the time of a download.
 */
final class ResponseStream extends InputStream implements AsyncBody.Consumer<List<ByteBuffer>> {
  /** So many deliveries are asked for ahead of the reader. Each has 256 KiB at most. */
  private static final int AHEAD = 16;

  /** The operator gives up on a cluster sooner than this, so it means that the network is gone. */
  private static final Duration SILENCE = Duration.ofMinutes(11);

  private final LinkedBlockingQueue<List<ByteBuffer>> deliveries = new LinkedBlockingQueue<>();
  private final Deque<ByteBuffer> unread = new ArrayDeque<>();
  private @Nullable AsyncBody body;
  private boolean ended;

  /** A body that breaks off reads like one that ends, so the reader must know the length. */
  @SuppressWarnings("FutureReturnValueIgnored") // Adding to the queue cannot fail.
  ResponseStream of(AsyncBody source) {
    body = source;
    source.done().whenComplete((nothing, failure) -> deliveries.add(List.of()));
    for (int i = 0; i < AHEAD; i++) {
      source.consume();
    }
    return this;
  }

  @Override
  public void consume(List<ByteBuffer> buffers, AsyncBody source) {
    // An empty list stands for the end.
    deliveries.add(buffers.isEmpty() ? List.of(ByteBuffer.allocate(0)) : buffers);
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    int count = 0;
    while (count < length && !ended && (count == 0 || !unread.isEmpty() || !deliveries.isEmpty())) {
      ByteBuffer next = unread.peek();
      if (next == null) {
        take();
      } else if (next.hasRemaining()) {
        int part = Math.min(length - count, next.remaining());
        next.get(bytes, offset + count, part);
        count += part;
      } else {
        unread.remove();
      }
    }
    return count == 0 && ended && length > 0 ? -1 : count;
  }

  @Override
  public void close() {
    requireNonNull(body).cancel();
  }

  private void take() throws IOException {
    try {
      List<ByteBuffer> delivery = deliveries.poll(SILENCE.toSeconds(), TimeUnit.SECONDS);
      if (delivery == null) {
        throw new IOException("nothing has come for " + SILENCE.toMinutes() + " minutes");
      }
      ended = delivery.isEmpty();
      unread.addAll(delivery);
      requireNonNull(body).consume();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }
}
