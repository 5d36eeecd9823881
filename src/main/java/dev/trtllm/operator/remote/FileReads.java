package dev.trtllm.operator.remote;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.text.Script;
import java.util.Optional;

/** The commands by which the operator and the plugin read a part of a file on the cluster. */
public final class FileReads {
  /** The exit status of either command where there is no such file. */
  public static final int NO_FILE = 3;

  private static final Script READ = Script.load(FileReads.class, "read.sh");

  private FileReads() {}

  public static Command read(WorkDir.Span span) {
    return new Command(
        READ,
        "read_chunk",
        span.file(),
        Long.toString(span.offset()),
        Integer.toString(span.length()));
  }

  /** The answer to {@link #read}; empty if the file could not be opened. */
  public static Optional<WorkDir.Chunk> chunk(Reply reply) {
    String[] parts = new String(reply.bytes(), ISO_8859_1).split("\n", 2);
    return parts.length == 2 && parts[0].matches("\\d{1,18}")
        ? Optional.of(new WorkDir.Chunk(parts[1], Long.parseLong(parts[0])))
        : Optional.empty();
  }

  /** Prints the offset at which the file's last lines begin. */
  public static Command tailOffset(String file, int lines) {
    return new Command(READ, "tail_offset", file, Integer.toString(lines));
  }
}
