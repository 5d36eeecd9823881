package dev.trtllm.operator.http;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.remote.ServedFiles;
import dev.trtllm.operator.text.Sha256;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Optional;
import org.eclipse.jetty.http.HttpStatus;

/**
 * Sends a wheel, but never its last byte unless it is the one that was built. A whole wheel is
 * checked on its way through. A part cannot be, so the login node checks the file for that.
 */
record WheelReply(Access access, Exchange exchange, Run<?> run, RunStatus.Wheel wheel) {
  void send() throws Rejection, IOException, InterruptedException {
    try {
      send(FileCopy.of(access, run, wheel.path()));
    } catch (NoSuchFileException e) {
      throw Rejection.gone(run.statusOrNew(), "The wheel");
    }
  }

  private void send(FileCopy source) throws Rejection, IOException, InterruptedException {
    ServedFiles.Stat stat = source.files().stat(source.file());
    requireSize(stat);
    requireDigest(source.files().knownSha256(source.file(), stat).orElse(wheel.sha256()));
    String version = '"' + wheel.sha256() + '"';
    Exchange.Range range = exchange.range(wheel.size(), version);
    exchange.header("ETag", version);
    exchange.header("Content-Type", "application/octet-stream");
    exchange.header("Content-Disposition", "attachment; filename=\"" + wheel.name() + '"');
    if (!exchange.wantsBody()) {
      return;
    }
    if (range.to() - range.from() == wheel.size()) {
      sendWhole(source, stat);
    } else {
      sendPart(source, range);
    }
  }

  private void sendWhole(FileCopy source, ServedFiles.Stat stat)
      throws Rejection, IOException, InterruptedException {
    MessageDigest digest = Sha256.start();
    source.copy(
        0,
        wheel.size(),
        this::requireSize,
        (block, length, last) -> {
          digest.update(block, 0, length);
          if (last) {
            boolean matches = HexFormat.of().formatHex(digest.digest()).equals(wheel.sha256());
            source.files().noteSha256(source.file(), stat, matches ? wheel.sha256() : null);
            if (!matches) {
              // The login node's verdict is remembered, so that the next request is told why.
              verify(source);
              throw new IOException("it was read wrongly");
            }
          }
          exchange.write(block, length);
        });
  }

  private void sendPart(FileCopy source, Exchange.Range range)
      throws Rejection, IOException, InterruptedException {
    ServedFiles.Stat checked = verify(source);
    FileCopy.Guard unchanged =
        stat -> {
          if (!stat.version().equals(checked.version())) {
            throw Rejection.later("The wheel's file was touched meanwhile.");
          }
        };
    source.copy(
        range.from(),
        range.to(),
        unchanged,
        (block, length, last) -> {
          if (last) {
            unchanged.check(source.files().stat(source.file()));
          }
          exchange.write(block, length);
        });
  }

  /** Gives the version that was found good. */
  private ServedFiles.Stat verify(FileCopy source)
      throws Rejection, IOException, InterruptedException {
    ServedFiles files = source.files();
    ServedFiles.Stat stat = files.stat(source.file());
    Optional<String> digest = files.sha256(source.file(), stat);
    for (; digest.isEmpty(); digest = files.sha256(source.file(), stat)) {
      Thread.sleep(200);
      exchange.requireLive();
    }
    requireDigest(digest.get());
    return stat;
  }

  private void requireSize(ServedFiles.Stat stat) throws Rejection {
    if (stat.size() != wheel.size()) {
      throw changed("size");
    }
  }

  private void requireDigest(String digest) throws Rejection {
    if (!digest.equals(wheel.sha256())) {
      throw changed("SHA-256");
    }
  }

  private static Rejection changed(String what) {
    return new Rejection(
        HttpStatus.CONFLICT_409,
        "The wheel on the cluster no longer has the "
            + what
            + " that the build recorded. Build it again.");
  }
}
