package dev.trtllm.operator.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Connection;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.text.Printable;
import dev.trtllm.operator.text.Script;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads logs and wheels for those who have a link to them. Any number of threads may use it. */
public final class ServedFiles {
  /** The most that one command on the shared shell reads, and so that a stalled client holds. */
  public static final int CHUNK_BYTES = 1 << 20;

  private static final Script SERVED = Script.load(ServedFiles.class, "served.sh");
  private static final Pattern HEADER = Pattern.compile("(\\d{1,18}) (\\d{1,9}) (\\S+)");
  private static final int IS_LINK = 4;
  private static final int MOST_DIGESTS = 1000;
  private static final int DIGESTS_AT_ONCE = 2;

  private final Connection connection;
  private final BackgroundShell quick;
  private final BackgroundShell slow;
  private final Semaphore digesting = new Semaphore(DIGESTS_AT_ONCE);
  private final Set<ServedFile> beingDigested = ConcurrentHashMap.newKeySet();
  private final Map<String, String> digests = new ConcurrentHashMap<>();

  /** The file is there, but is not read. Trying again would not help. */
  public static final class Refused extends IOException {
    public Refused(String why) {
      super(why);
    }
  }

  /**
   * What an open file was like.
   *
   * @param names its number of hard links
   * @param version changes whenever the file is written or replaced
   */
  public record Stat(long size, int names, String version) {}

  /** Some of the bytes that were asked for, perhaps not all. */
  public record Span(Stat stat, InputStream bytes) implements Closeable {
    @Override
    public void close() throws IOException {
      bytes.close();
    }
  }

  public ServedFiles(Connection connection) {
    this.connection = connection;
    this.quick = new BackgroundShell(connection.thirdShell(), Duration.ofSeconds(30));
    this.slow = new BackgroundShell(connection.thirdShell(), Duration.ofMinutes(10));
  }

  /** Like the others, throws {@link NoSuchFileException} if there is none. */
  public Stat stat(ServedFile file) throws IOException, InterruptedException {
    return read(file, 0, 0).stat();
  }

  /** Streams a long span where the connection can spare a session, and else gives its beginning. */
  public Span read(ServedFile file, long offset, long length)
      throws IOException, InterruptedException {
    if (length > 4L * CHUNK_BYTES) {
      Optional<Span> streamed = stream(words("read_span", file, offset, length));
      if (streamed.isPresent()) {
        return streamed.get();
      }
    }
    return run(quick, file, words("read_span", file, offset, Math.min(length, CHUNK_BYTES)));
  }

  /** Where the file's last lines begin. */
  public long tailOffset(ServedFile file, int lines) throws IOException, InterruptedException {
    Span span = run(quick, file, words("measure_tail", file, lines));
    return Math.max(0, span.stat().size() - Long.parseLong(firstWord(span)));
  }

  /**
   * The digest of that version of the file, which the login node computes once. Empty if it is at
   * work on this file or on others: ask again.
   */
  public Optional<String> sha256(ServedFile file, Stat stat)
      throws IOException, InterruptedException {
    if (knownSha256(file, stat).isEmpty() && digesting.tryAcquire()) {
      boolean ours = beingDigested.add(file);
      try {
        if (ours) {
          Span span = run(slow, file, words("digest", file));
          noteSha256(file, span.stat(), firstWord(span));
          return Optional.of(
              knownSha256(file, stat)
                  .orElseThrow(() -> new IOException("it changed while it was being checked")));
        }
      } finally {
        if (ours) {
          beingDigested.remove(file);
        }
        digesting.release();
      }
    }
    return knownSha256(file, stat);
  }

  /** Runs a command that may be slow, without holding up the reads. */
  public Reply ask(Command command, String about) throws IOException, InterruptedException {
    return quick.run(command, about);
  }

  public Optional<String> knownSha256(ServedFile file, Stat stat) {
    return Optional.ofNullable(digests.get(file + " " + stat.version()));
  }

  /** For a caller who has read the whole file. Null says that what was known is in doubt. */
  public void noteSha256(ServedFile file, Stat stat, @Nullable String digest) {
    if (digests.size() > MOST_DIGESTS) {
      digests.clear();
    }
    digests.compute(file + " " + stat.version(), (key, old) -> digest);
  }

  /** Empty also if the script failed, since only the shell can say why. */
  private Optional<Span> stream(List<String> words) throws IOException {
    String script =
        "set -- " + words.stream().map(Script::quote).collect(joining(" ")) + "\n" + SERVED.text();
    InputStream output = connection.stream(script).orElse(null);
    if (output == null) {
      return Optional.empty();
    }
    Optional<Span> span = Optional.empty();
    try {
      span = parse(output);
      return span;
    } finally {
      if (span.isEmpty()) {
        output.close();
      }
    }
  }

  private static Span run(BackgroundShell shell, ServedFile file, List<String> words)
      throws IOException, InterruptedException {
    // The last word keeps callers from sharing a read, whose answer could be from before they
    // asked.
    List<String> arguments =
        Stream.concat(words.stream(), Stream.of(UUID.randomUUID().toString())).toList();
    Reply reply = shell.run(new Command(SERVED, arguments), file.toString());
    if (reply.status() == FileReads.NO_FILE) {
      throw new NoSuchFileException(file.toString());
    }
    if (reply.status() == IS_LINK) {
      throw new Refused("it is a link, or lies behind one");
    }
    if (reply.ok()) {
      return parse(new ByteArrayInputStream(reply.bytes()))
          .orElseThrow(() -> new IOException("the login node's answer is garbled"));
    }
    // Not the complaint, which falls back on the file's own bytes.
    String why = Printable.lastWords(reply.stderr(), 200);
    throw why.matches("Permission denied|not a regular file")
        ? new Refused(why)
        : new IOException(why.isEmpty() ? "exit status " + reply.status() : why);
  }

  private static Optional<Span> parse(InputStream output) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = output.read();
        next >= 0 && next != '\n' && line.length() < 200;
        next = output.read()) {
      line.append((char) next);
    }
    Matcher header = HEADER.matcher(line);
    return header.matches()
        ? Optional.of(
            new Span(
                new Stat(
                    Long.parseLong(header.group(1)),
                    Integer.parseInt(header.group(2)),
                    header.group(3)),
                output))
        : Optional.empty();
  }

  private static String firstWord(Span span) throws IOException {
    return new String(span.bytes().readAllBytes(), UTF_8).strip().split(" ", 2)[0];
  }

  private static List<String> words(String operation, ServedFile file, Object... arguments) {
    return Stream.concat(
            Stream.of(operation, file.directory(), file.path()),
            Stream.of(arguments).map(String::valueOf))
        .toList();
  }
}
