package dev.trtllm.operator.cli.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.cli.core.Backoff;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.LoginFlags;
import dev.trtllm.operator.cli.core.Logins;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.remote.FileReads;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.slurm.TaskLocation;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.text.Script;
import java.io.ByteArrayInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads files on the login node, without SFTP, and logs in again when the connection drops. */
final class RemoteFiles implements RunFiles {
  private static final Duration PATIENCE = Duration.ofMinutes(15);
  private static final Script STREAM = Script.load(RemoteFiles.class, "stream.sh");

  private final Supplier<Logins.Dial> dial;
  private final Consumer<String> remark;
  private final Map<String, Map<Character, String>> tasks = new HashMap<>();
  private Logins.@Nullable Dial proven;
  private Logins.@Nullable Line line;
  private long streamedFrom = -1;

  /** Nothing is looked up, and nobody logs in, before the first read. */
  RemoteFiles(Session session, Run<?> run, LoginFlags flags, Consumer<String> remark) {
    this.dial = () -> session.dial(run, flags);
    this.remark = remark;
  }

  @Override
  public Optional<Chunk> read(Log log, long offset) throws IOException, InterruptedException {
    return read(List.of(new WorkDir.Span(fileOf(log), offset, CHUNK_BYTES))).get(0);
  }

  /** A long rest comes as one stream, in place of the shell, so that no round trip holds it up. */
  @Override
  public Optional<InputStream> open(Run<?> build, RunStatus.Wheel wheel, long offset)
      throws IOException, InterruptedException {
    // Where a stream has brought nothing, a plain read can say why.
    boolean streams = wheel.size() - offset > CHUNK_BYTES && offset != streamedFrom;
    Chunk chunk =
        read(List.of(new WorkDir.Span(wheel.path(), offset, streams ? 0 : CHUNK_BYTES)))
            .get(0)
            .orElse(null);
    if (chunk == null) {
      return Optional.empty();
    }
    if (chunk.fileSize() != wheel.size()) {
      throw new Changed("size");
    }
    return Optional.of(
        streams ? stream(wheel.path(), offset) : new ByteArrayInputStream(chunk.bytes().array()));
  }

  /** Empty if it does not start. The next read then logs in again, and says what is wrong. */
  private InputStream stream(String file, long offset) throws IOException {
    streamedFrom = offset;
    try {
      return new FilterInputStream(
          requireNonNull(line).streamer().stream(
              new Command(STREAM, file, Long.toString(offset)))) {
        @Override
        public void close() throws IOException {
          RemoteFiles.this.close();
        }
      };
    } catch (IOException e) {
      close();
      return InputStream.nullInputStream();
    }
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

  @Override
  public long tailOffset(Log log, int lines) throws IOException, InterruptedException {
    String file = fileOf(log);
    return found(file, run(FileReads.tailOffset(file, lines)))
        .map(reply -> Long.parseLong(reply.stdout().strip()))
        .orElse(0L);
  }

  private String fileOf(Log log) throws IOException, InterruptedException {
    String task = log.choice().taskToLocate(log.job()).orElse("");
    if (!task.isEmpty() && tasks.getOrDefault(task, Map.of()).isEmpty()) {
      tasks.put(task, TaskLocation.patterns(run(TaskLocation.command(task))));
    }
    return log.choice().file(log.job(), tasks.getOrDefault(task, Map.of())).orElseThrow();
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
