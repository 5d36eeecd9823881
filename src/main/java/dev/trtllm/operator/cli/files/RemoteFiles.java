package dev.trtllm.operator.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.cli.core.Backoff;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Logins;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.slurm.HostList;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.text.Script;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads files on the login node, without SFTP, and logs in again when the connection drops. */
public final class RemoteFiles implements Closeable {
  /** Well below the limit on a reply, and small enough for a heap of 64 MiB. */
  private static final int CHUNK_BYTES = 4 << 20;

  private static final int NO_FILE = 3;
  private static final Duration PATIENCE = Duration.ofMinutes(15);
  private static final Script READ = Script.load(RemoteFiles.class, "read.sh");

  private final Supplier<Logins.Dial> dial;
  private final Consumer<String> remark;
  private Logins.@Nullable Dial proven;
  private Logins.@Nullable Line line;

  /** Some bytes of a file, and the size of the whole. */
  record Chunk(long fileSize, ByteBuffer bytes) {}

  /** Nothing is looked up or dialled before the first read. */
  public RemoteFiles(Supplier<Logins.Dial> dial, Consumer<String> remark) {
    this.dial = dial;
    this.remark = remark;
  }

  /** Empty if there is no such file. */
  Optional<Chunk> read(String file, long offset) throws IOException, InterruptedException {
    return ask("read_chunk", file, Long.toString(offset), Integer.toString(CHUNK_BYTES))
        .map(
            reply -> {
              byte[] bytes = reply.bytes();
              int end = 0;
              while (bytes[end] != '\n') {
                end++;
              }
              return new Chunk(
                  Long.parseLong(new String(bytes, 0, end, UTF_8)),
                  ByteBuffer.wrap(bytes, end + 1, bytes.length - end - 1));
            });
  }

  /** Where the file's last {@code lines} lines begin. */
  long tailOffset(String file, int lines) throws IOException, InterruptedException {
    return ask("tail_offset", file, Integer.toString(lines))
        .map(reply -> Long.parseLong(reply.stdout().strip()))
        .orElse(0L);
  }

  /**
   * The values of {@code %j} and {@code %N} for one task of an array, once Slurm has given them.
   */
  Map<Character, String> taskPatterns(String task) throws IOException, InterruptedException {
    String[] words = ask("locate_task", task).map(Reply::stdout).orElse("").strip().split("\\|", 2);
    return words.length < 2
        ? Map.of()
        : Map.of('j', words[0], 'J', words[0], 'N', HostList.first(words[1]));
  }

  private Optional<Reply> ask(String... words) throws IOException, InterruptedException {
    Reply reply = run(new Command(READ, words));
    if (reply.status() == NO_FILE) {
      return Optional.empty();
    }
    if (!reply.ok()) {
      throw new Problem(
          Exit.DENIED,
          "Cannot read "
              + words[1]
              + " on the cluster ("
              + reply.complaint()
              + "). Ask its owner for access.");
    }
    return Optional.of(reply);
  }

  /** Reading changes nothing, so a command whose outcome is unknown is simply sent again. */
  private Reply run(Command command) throws IOException, InterruptedException {
    Instant deadline = null;
    Backoff pace = new Backoff(Duration.ofSeconds(15));
    while (true) {
      try {
        return shell().run(command);
      } catch (ShellException | Problem e) {
        // A refused key is not offered again, as that leads to a ban.
        boolean passes =
            proven != null
                && (!(e instanceof Problem problem) || problem.exit() == Exit.UNREACHABLE);
        if (!passes || (deadline != null && Instant.now().isAfter(deadline))) {
          throw e;
        }
        if (deadline == null) {
          deadline = Instant.now().plus(PATIENCE);
          remark.accept("The SSH connection was lost. Reconnecting.");
        }
        close();
        pace.pause();
      }
    }
  }

  private Shell shell() throws InterruptedException {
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
