package dev.trtllm.operator.cli.files;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import java.util.function.Consumer;

/** Reads by link, and turns to SSH for good if links turn out not to work from here. */
final class LinksOrSsh implements RunFiles {
  private final RunFiles links;
  private final RunFiles ssh;
  private final Consumer<String> remark;
  private boolean linksFailed;

  private interface Read<T> {
    T from(RunFiles files) throws IOException, InterruptedException;
  }

  LinksOrSsh(RunFiles links, RunFiles ssh, Consumer<String> remark) {
    this.links = links;
    this.ssh = ssh;
    this.remark = remark;
  }

  @Override
  public Optional<Chunk> read(Log log, long offset) throws IOException, InterruptedException {
    return attempt(log.run(), files -> files.read(log, offset));
  }

  @Override
  public long tailOffset(Log log, int lines) throws IOException, InterruptedException {
    return attempt(log.run(), files -> files.tailOffset(log, lines));
  }

  @Override
  public Optional<InputStream> open(Run<?> build, RunStatus.Wheel wheel, long offset)
      throws IOException, InterruptedException {
    return attempt(build, files -> files.open(build, wheel, offset));
  }

  @Override
  public void close() throws IOException {
    ssh.close();
  }

  private <T> T attempt(Run<?> run, Read<T> read) throws IOException, InterruptedException {
    if (!linksFailed && run.statusOrNew().logUrl() != null) {
      try {
        return read.from(links);
      } catch (LinkClient.Unusable e) {
        linksFailed = true;
        remark.accept("The run's link does not work, so SSH is used. " + e.getMessage());
      }
    }
    return read.from(ssh);
  }
}
