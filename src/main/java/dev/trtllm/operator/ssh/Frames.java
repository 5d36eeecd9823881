package dev.trtllm.operator.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.Arrays;

/** Splits a stream at a random mark that nothing else on the stream can know. */
final class Frames {
  /** Ten times the queue of 10,000 jobs. */
  static final int MAX_BYTES = 32 << 20;

  private final InputStream in;
  private final byte[] mark;
  private final byte[] buffer = new byte[32 << 10];
  private int position;
  private int limit;
  private ByteArrayOutputStream frame = new ByteArrayOutputStream();

  /** The mark's first byte must not occur again in it, which keeps the search simple. */
  Frames(InputStream in, String mark) {
    this.in = in;
    this.mark = mark.getBytes(UTF_8);
  }

  /** The bytes up to the next mark. */
  byte[] next() throws IOException {
    int matched = 0;
    while (matched < mark.length) {
      fill();
      int start = position;
      while (position < limit && matched < mark.length) {
        byte b = buffer[position++];
        matched = b == mark[matched] ? matched + 1 : b == mark[0] ? 1 : 0;
      }
      frame.write(buffer, start, position - start);
      if (frame.size() > MAX_BYTES) {
        throw new IOException("a reply was larger than " + (MAX_BYTES >> 20) + " MiB");
      }
    }
    byte[] bytes = Arrays.copyOf(frame.toByteArray(), frame.size() - mark.length);
    frame = new ByteArrayOutputStream();
    return bytes;
  }

  /** All that follows, marks or not. */
  InputStream rest() {
    return new SequenceInputStream(
        new ByteArrayInputStream(buffer, position, limit - position), in);
  }

  /** What has come since the last mark. */
  String unfinished() {
    return frame.toString(UTF_8);
  }

  private void fill() throws IOException {
    if (position == limit) {
      position = 0;
      limit = Math.max(0, in.read(buffer));
      if (limit == 0) {
        throw new EOFException("the remote shell ended");
      }
    }
  }
}
