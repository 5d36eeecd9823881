package dev.trtllm.operator.cli.files;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * Appends to a file, and has the disk take it meanwhile, so that little is left to wait for at the
 * end.
 */
final class PartWriter {
  private static final long FLUSH_BYTES = 32 << 20;

  private final FileChannel file;
  private CompletableFuture<Void> flush = CompletableFuture.completedFuture(null);
  private long position;
  private long flushedAt;

  PartWriter(FileChannel file) throws IOException {
    this.file = file;
    this.position = file.position();
    this.flushedAt = position;
  }

  long position() {
    return position;
  }

  void write(byte[] block, int length) throws IOException {
    for (ByteBuffer bytes = ByteBuffer.wrap(block, 0, length); bytes.hasRemaining(); ) {
      position += file.write(bytes);
    }
    if (position - flushedAt >= FLUSH_BYTES && flush.isDone()) {
      flushedAt = position;
      flush = flush.thenRunAsync(this::force);
    }
  }

  /** A disk reports a failed write only once, so that of an earlier flush counts here. */
  void finish() throws IOException {
    try {
      flush.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof UncheckedIOException failure
          ? failure.getCause()
          : new IOException(e);
    }
    file.force(true);
  }

  private void force() {
    try {
      file.force(false);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
