package dev.trtllm.operator.cli.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.cli.core.Backoff;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.LoginFlags;
import dev.trtllm.operator.cli.core.Logins;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.remote.FileReads;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.slurm.HostList;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.text.Script;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads files on the login node, without SFTP, and logs in again when the connection drops. */
public final class RemoteFiles implements Closeable {
  /** Well below the limit on a reply, and small enough for a heap of 64 MiB. */
  static final int CHUNK_BYTES = 4 << 20;

  private static final Duration PATIENCE = Duration.ofMinutes(15);
  private static final Script LOCATE = Script.load(RemoteFiles.class, "locate-task.sh");

  private final Supplier<Logins.Dial> dial;
  private final Consumer<String> remark;
  private Logins.@Nullable Dial proven;
  private Logins.@Nullable Line line;

  /** Some bytes of a file, and the size of the whole. */
  record Chunk(long fileSize, ByteBuffer bytes) {}

  /** Nothing is looked up, and nobody logs in, before the first read. */
  public RemoteFiles(Session session, Run<?> run, LoginFlags flags, Consumer<String> remark) {
    this.dial = () -> session.dial(run, flags);
    this.remark = remark;
  }

  /** Empty if there is no such file. */
  Optional<Chunk> read(String file, long offset) throws IOException, InterruptedException {
    return read(List.of(new WorkDir.Span(file, offset, CHUNK_BYTES))).get(0);
  }

  /** In one round trip. */
  List<Optional<Chunk>> read(List<WorkDir.Span> spans) throws IOException, InterruptedException {
    List<Optional<Chunk>> chunks = new ArrayList<>();
    for (Reply reply : run(spans.stream().map(FileReads::read).toList())) {
      chunks.add(
          found(spans.get(chunks.size()).file(), reply)
              .flatMap(FileReads::chunk)
              .map(
                  part ->
                      new Chunk(
                          part.fileSize(), ByteBuffer.wrap(part.bytes().getBytes(ISO_8859_1)))));
    }
    return chunks;
  }

  /** Where the file's last {@code lines} lines begin. */
  long tailOffset(String file, int lines) throws IOException, InterruptedException {
    return found(file, run(FileReads.tailOffset(file, lines)))
        .map(reply -> Long.parseLong(reply.stdout().strip()))
        .orElse(0L);
  }

  /**
   * The values of {@code %j} and {@code %N} for one task of an array, once Slurm has given them.
   */
  Map<Character, String> taskPatterns(String task) throws IOException, InterruptedException {
    String[] words = run(new Command(LOCATE, task)).stdout().strip().split("\\|", 2);
    return words.length < 2
        ? Map.of()
        : Map.of('j', words[0], 'J', words[0], 'N', HostList.first(words[1]));
  }

  private static Optional<Reply> found(String file, Reply reply) {
    if (reply.status() == FileReads.NO_FILE) {
      return Optional.empty();
    }
    if (!reply.ok()) {
      throw new Problem(
          Exit.DENIED,
          "Cannot read %s on the cluster (%s). Ask its owner for access."
              .formatted(file, reply.complaint()));
    }
    return Optional.of(reply);
  }

  Reply run(Command command) throws IOException, InterruptedException {
    return run(List.of(command)).get(0);
  }

  /** Reading changes nothing, so a command whose outcome is unknown is simply sent again. */
  private List<Reply> run(List<Command> commands) throws IOException, InterruptedException {
    Instant deadline = null;
    Backoff backoff = new Backoff(Duration.ofSeconds(15));
    while (true) {
      try {
        return shell().run(commands);
      } catch (ShellException | LoginException e) {
        // A refused key is not offered again, as that leads to a ban.
        boolean passes =
            proven != null && (!(e instanceof LoginException login) || login.kind().isOfOneNode());
        if (!passes || (deadline != null && Instant.now().isAfter(deadline))) {
          throw e;
        }
        if (deadline == null) {
          deadline = Instant.now().plus(PATIENCE);
          remark.accept("The SSH connection was lost. Reconnecting.");
        }
        close();
        backoff.pause();
      }
    }
  }

  private Shell shell() throws LoginException, InterruptedException {
    if (line == null) {
      Logins.Dial way = proven != null ? proven : dial.get();
      line = way.open();
      proven = way;
    }
    return line.shell();
  }

  @Override
  public void close() throws IOException {
    if (line != null) {
      line.close();
      line = null;
    }
  }
}
