package dev.trtllm.operator.http;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.remote.ServedFile;
import dev.trtllm.operator.remote.ServedFiles;
import java.io.IOException;
import java.util.Optional;

/** Takes a part of one file from the cluster, block by block, and no faster than they are taken. */
record FileCopy(Access access, Run<?> run, ServedFile file) {
  private static final int BLOCK_BYTES = 256 << 10;

  /** Is shown the file each time that it has been opened, before any of it is passed on. */
  interface Guard {
    void check(ServedFiles.Stat stat) throws Rejection, IOException;
  }

  /** Gets the blocks in order. */
  interface Sink {
    void take(byte[] block, int length, boolean last)
        throws Rejection, IOException, InterruptedException;
  }

  static FileCopy of(Access access, Run<?> run, String path) throws Rejection {
    InheritedSettings settings =
        Optional.ofNullable(run.statusOrNew().inherited()).orElseThrow(Rejection::unknown);
    return new FileCopy(access, run, ServedFile.of(path, settings.workDir()));
  }

  /** Asked for anew each time, so that a copy outlives a lost connection. */
  ServedFiles files() throws IOException, InterruptedException {
    return access.cache().filesOf(run).served();
  }

  void copy(long from, long to, Guard guard, Sink sink)
      throws Rejection, IOException, InterruptedException {
    byte[] block = new byte[(int) Math.min(BLOCK_BYTES, to - from)];
    for (long position = from; position < to; ) {
      long start = position;
      try (ServedFiles.Span span = files().read(file, position, to - position)) {
        guard.check(span.stat());
        for (int count = fill(block, span, to - position);
            count > 0;
            count = fill(block, span, to - position)) {
          access.check();
          position += count;
          sink.take(block, count, position == to);
        }
      }
      if (position == start) {
        throw new IOException("it ends before byte " + to);
      }
    }
  }

  /** A stream that breaks is like one that ends early: the rest is asked for again. */
  private static int fill(byte[] block, ServedFiles.Span span, long left) {
    try {
      return span.bytes().readNBytes(block, 0, (int) Math.min(block.length, left));
    } catch (IOException broken) {
      return 0;
    }
  }
}
