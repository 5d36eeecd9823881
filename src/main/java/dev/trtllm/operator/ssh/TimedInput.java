package dev.trtllm.operator.ssh;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;

/** Gives up on a read from a channel that takes too long, and leaves the connection as it is. */
class TimedInput extends FilterInputStream {
  private final Duration timeout;

  TimedInput(InputStream channel, Duration timeout) {
    super(channel);
    this.timeout = timeout;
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
    Deadline deadline = Deadline.interrupting(timeout);
    try (deadline) {
      return in.read(bytes, offset, length);
    } catch (IOException e) {
      throw new IOException(deadline.explain(e), e);
    }
  }
}
