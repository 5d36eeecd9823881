package dev.trtllm.operator.cli.files;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.cli.core.LoginFlags;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.run.LogSelection;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A way to a run's logs and wheel. Each waits patiently for a connection that has worked before.
 */
public interface RunFiles extends Closeable {
  /** Well below the limit on a reply, and small enough for a heap of 64 MiB. */
  int CHUNK_BYTES = 4 << 20;

  /** Some bytes of a file, and the size of the whole. */
  record Chunk(long fileSize, ByteBuffer bytes) {}

  /** One log of a job that has started. */
  record Log(Run<?> run, JobStatus job, LogSelection choice) {}

  /** The wheel on the cluster is not the one that was built. */
  final class Changed extends IOException {
    /** {@code what} is what differs, such as "size". */
    Changed(String what) {
      super(what);
    }
  }

  /** By link where the run has one that works, and else over SSH. Nothing happens before a read. */
  static RunFiles of(
      Session session, Run<?> run, LoginFlags login, boolean sshOnly, Consumer<String> remark) {
    RemoteFiles ssh = new RemoteFiles(session, run, login, remark);
    return sshOnly || login.insistsOnOwnLogin()
        ? ssh
        : new LinksOrSsh(
            new LinkedFiles(new LinkClient(session.kube().of(run), remark)), ssh, remark);
  }

  /** Empty if there is no such file. */
  Optional<Chunk> read(Log log, long offset) throws IOException, InterruptedException;

  /** Where the log's last lines begin. */
  long tailOffset(Log log, int lines) throws IOException, InterruptedException;

  /** The wheel from there on, or empty if it is gone. The stream may break or end early. */
  Optional<InputStream> open(Run<?> build, RunStatus.Wheel wheel, long offset)
      throws IOException, InterruptedException;
}
