package dev.trtllm.operator.cli.files;

import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.text.Sha256;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.util.HexFormat;

/**
 * Copies one wheel into a hidden part file, which gets the final name only once its digest is
 * right.
 */
public record WheelDownload(String source, String sha256, long size, Path target) {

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

  void run(RemoteFiles files, TransferBar bar) throws IOException, InterruptedException {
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
        part.force(true);
        Files.move(part(), target, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        bar.end();
        if (part.isOpen() && part.size() == 0) {
          Files.deleteIfExists(part());
        }
      }
    }
  }

  private void fill(FileChannel part, RemoteFiles files, TransferBar bar)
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
      part.truncate(0);
      throw changed("SHA-256");
    }
  }

  private boolean copyRest(FileChannel part, RemoteFiles files, TransferBar bar)
      throws IOException, InterruptedException {
    MessageDigest digest = digestOf(part);
    while (part.position() < size) {
      RemoteFiles.Chunk chunk =
          files
              .read(source, part.position())
              .orElseThrow(
                  () ->
                      new Problem(
                          Exit.NOT_FOUND,
                          "The wheel %s is no longer on the cluster. Build it again with `kubectl trtllm rerun`."
                              .formatted(source)));
      ByteBuffer bytes = chunk.bytes();
      if (chunk.fileSize() != size || !bytes.hasRemaining()) {
        throw changed("size");
      }
      digest.update(bytes.duplicate());
      while (bytes.hasRemaining()) {
        part.write(bytes);
      }
      bar.show(part.position());
    }
    return matches(digest);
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
