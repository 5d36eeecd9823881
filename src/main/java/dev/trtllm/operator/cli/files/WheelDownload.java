package dev.trtllm.operator.cli.files;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.cli.core.Backoff;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.text.Sha256;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;

/**
 * Copies one wheel into a hidden part file, which gets the final name only once its digest is
 * right.
 */
public record WheelDownload(String source, String sha256, long size, Path target) {
  /** So many streams in a row that bring nothing mean that trying again does not help. */
  private static final int ATTEMPTS = 5;

  /** Opens the wheel at an offset. The stream may break or end early. */
  interface Opener {
    InputStream open(long offset) throws IOException, InterruptedException;
  }

  /** Named for its digest, so that the wheel of another build is never resumed from it. */
  public Path part() {
    return target.resolveSibling(
        "." + target.getFileName() + "." + sha256.substring(0, 12) + ".part");
  }

  boolean isDone() throws IOException {
    if (!Files.isRegularFile(target) || Files.size(target) != size) {
      return false;
    }
    try (FileChannel file = FileChannel.open(target)) {
      return matches(digestOf(file));
    }
  }

  void run(Opener files, TransferBar bar) throws IOException, InterruptedException {
    try (FileChannel part =
        FileChannel.open(
            part(),
            StandardOpenOption.CREATE,
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            LinkOption.NOFOLLOW_LINKS)) {
      if (part.tryLock() == null) {
        throw new Problem(
            Exit.FAILED,
            "Another download is writing %s. Wait for it, or choose another directory."
                .formatted(part()));
      }
      try {
        fill(part, files, bar);
        Files.move(part(), target, StandardCopyOption.ATOMIC_MOVE);
      } catch (RunFiles.Changed e) {
        part.truncate(0);
        throw changed(requireNonNull(e.getMessage()));
      } finally {
        bar.end();
        if (part.isOpen() && part.size() == 0) {
          Files.deleteIfExists(part());
        }
      }
    }
  }

  private void fill(FileChannel part, Opener files, TransferBar bar)
      throws IOException, InterruptedException {
    if (part.size() > 0) {
      bar.remark("Resuming at " + TextFormat.bytes(part.size()) + ".");
      if (part.size() <= size && copyRest(part, files, bar)) {
        return;
      }
      bar.remark("The resumed file is damaged. Starting again.");
      part.truncate(0);
    }
    if (!copyRest(part, files, bar)) {
      throw new RunFiles.Changed("SHA-256");
    }
  }

  private boolean copyRest(FileChannel part, Opener files, TransferBar bar)
      throws IOException, InterruptedException {
    MessageDigest digest = digestOf(part);
    byte[] block = new byte[256 << 10];
    Backoff backoff = new Backoff(Duration.ofSeconds(5));
    PartWriter writer = new PartWriter(part);
    for (int fruitless = 0; writer.position() < size; ) {
      long start = writer.position();
      try (InputStream in = files.open(start)) {
        for (int count = read(in, block, size - start);
            count > 0;
            count = read(in, block, size - writer.position())) {
          digest.update(block, 0, count);
          writer.write(block, count);
          bar.show(writer.position());
        }
      }
      long done = writer.position();
      fruitless = done > start ? 0 : fruitless + 1;
      if (fruitless == ATTEMPTS) {
        throw new Problem(
            Exit.UNREACHABLE,
            "The download keeps breaking off at %s. Run the command again to go on from there."
                .formatted(TextFormat.bytes(done)));
      }
      if (done < size) {
        bar.remark("The download broke off. Reconnecting.");
        backoff.pause();
      }
    }
    writer.finish();
    return matches(digest);
  }

  /** A stream that breaks is like one that ends early. */
  private static int read(InputStream in, byte[] block, long left) {
    try {
      return left == 0 ? 0 : in.read(block, 0, (int) Math.min(block.length, left));
    } catch (IOException broken) {
      return 0;
    }
  }

  private Problem changed(String what) {
    return new Problem(
        Exit.FAILED,
        "%s does not have the %s that the build recorded, so it was not saved. It has changed on the cluster; build it again with `kubectl trtllm rerun`."
            .formatted(source, what));
  }

  private boolean matches(MessageDigest digest) {
    return HexFormat.of().formatHex(digest.digest()).equals(sha256);
  }

  /** Leaves the file's position at its end. */
  private static MessageDigest digestOf(FileChannel file) throws IOException {
    MessageDigest digest = Sha256.start();
    ByteBuffer buffer = ByteBuffer.allocate(1 << 20);
    file.position(0);
    while (file.read(buffer.clear()) >= 0) {
      digest.update(buffer.flip());
    }
    return digest;
  }
}
