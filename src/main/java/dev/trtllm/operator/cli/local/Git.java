package dev.trtllm.operator.cli.local;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.text.Printable;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs the caller's own git. File names need not be text in any encoding, so what goes in and comes
 * out is held as one character for each byte.
 *
 * @param scratch a private directory, for the streams and whatever else git would write
 */
record Git(Path directory, Map<String, String> environment, Path scratch) {
  /** They would choose another repository than the directory's, or change the form of a patch. */
  private static final List<String> IGNORED_VARIABLES =
      List.of("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_DIFF_OPTS");

  /** No daemon, upkeep or cache may start, and nothing may hide a file or alter the patch. */
  private static final List<String> SETTINGS =
      List.of(
          "core.fsmonitor=",
          "core.untrackedCache=false",
          "core.splitIndex=false",
          "core.sparseCheckout=false",
          "core.ignoreStat=false",
          "core.safecrlf=false",
          "core.quotePath=true",
          "core.useReplaceRefs=false",
          "diff.suppressBlankEmpty=false",
          "index.sparse=false",
          "gc.auto=0",
          "maintenance.auto=false",
          "fetch.writeCommitGraph=false",
          "lfs.repositoryformatversion=0");

  private static final Duration UNLIMITED = Duration.ofDays(1);

  /** How a command ended. */
  record Answer(boolean ok, String out, String complaint) {}

  static Git in(Path directory, Map<String, String> environment, Path scratch) {
    Map<String, String> own = new HashMap<>(environment);
    own.keySet().removeAll(IGNORED_VARIABLES);
    own.put("GIT_OPTIONAL_LOCKS", "0");
    return new Git(directory, own, scratch);
  }

  Git with(Map<String, String> variables) {
    Map<String, String> both = new HashMap<>(environment);
    both.putAll(variables);
    return new Git(directory, both, scratch);
  }

  String output(String... arguments) throws IOException, InterruptedException {
    return feed(List.of(), "", arguments);
  }

  /** The items of output that {@code -z} has separated. */
  List<String> items(String... arguments) throws IOException, InterruptedException {
    return split(output(arguments));
  }

  /** The output of a command that reads these items, each followed by {@code end}. */
  String feed(Collection<String> items, String end, String... arguments)
      throws IOException, InterruptedException {
    String input = items.stream().map(item -> item + end).collect(Collectors.joining());
    Answer answer = run(command(arguments), input, UNLIMITED);
    if (!answer.ok()) {
      throw failure(arguments[0], answer.complaint());
    }
    return answer.out();
  }

  Answer ask(String... arguments) throws IOException, InterruptedException {
    return askWithin(UNLIMITED, arguments);
  }

  Answer askWithin(Duration limit, String... arguments) throws IOException, InterruptedException {
    return run(command(arguments), "", limit);
  }

  /** At most this many bytes of a command's output. It is ended if it has more. */
  String head(int bytes, String... arguments) throws IOException, InterruptedException {
    Path err = scratch.resolve("err");
    Process process = start(new ProcessBuilder(command(arguments)).redirectError(err.toFile()));
    try {
      byte[] out = process.getInputStream().readNBytes(bytes);
      if (out.length < bytes && process.waitFor() != 0) {
        throw failure(arguments[0], complaint(err));
      }
      return new String(out, ISO_8859_1);
    } finally {
      end(process);
    }
  }

  /** Through files, since a daemon that a command leaves behind, as ssh may, keeps a pipe open. */
  Answer run(List<String> command, String input, Duration limit)
      throws IOException, InterruptedException {
    Path in = Files.writeString(Files.createTempFile(scratch, "in", ""), input, ISO_8859_1);
    Path out = Files.createTempFile(scratch, "out", "");
    Path err = Files.createTempFile(scratch, "err", "");
    Process process =
        start(
            new ProcessBuilder(command)
                .redirectInput(in.toFile())
                .redirectOutput(out.toFile())
                .redirectError(err.toFile()));
    try {
      return process.waitFor(limit.toMillis(), TimeUnit.MILLISECONDS)
          ? new Answer(process.exitValue() == 0, Files.readString(out, ISO_8859_1), complaint(err))
          : new Answer(false, "", "no answer in " + limit.toSeconds() + " s");
    } finally {
      end(process);
    }
  }

  /** A path that git printed. Only a URI carries its bytes past the JVM's own encoding. */
  Path file(String name) {
    String start = name.startsWith("/") ? "file://" : directory.toUri().toString();
    return Path.of(
        URI.create(
            start + URLEncoder.encode(name, ISO_8859_1).replace("+", "%20").replace("%2F", "/")));
  }

  /** Git's bytes as text for people. */
  static String text(String bytes) {
    return Printable.of(new String(bytes.getBytes(ISO_8859_1), UTF_8)).replaceAll("[\n\t]", "?");
  }

  static List<String> split(String output) {
    return output.isEmpty()
        ? List.of()
        : List.of(output.substring(0, output.length() - 1).split("\0", -1));
  }

  private List<String> command(String... arguments) {
    List<String> command = new ArrayList<>(List.of("git", "-C", directory.toString()));
    // Git LFS installs its hooks, and stores each file that it reads.
    Stream.concat(
            SETTINGS.stream(),
            Stream.of(
                "core.hooksPath=" + scratch.resolve("hooks"),
                "lfs.storage=" + scratch.resolve("lfs")))
        .forEach(setting -> command.addAll(List.of("-c", setting)));
    command.addAll(List.of(arguments));
    return command;
  }

  private Process start(ProcessBuilder builder) {
    builder.environment().keySet().retainAll(environment.keySet());
    // Only what differs is set, so that inherited values keep their bytes.
    environment.forEach(
        (name, value) -> {
          if (!value.equals(builder.environment().get(name))) {
            builder.environment().put(name, value);
          }
        });
    try {
      return builder.start();
    } catch (IOException e) {
      throw new Problem(Exit.FAILED, "Cannot run git. Install it, and put it on PATH.");
    }
  }

  private static void end(Process process) {
    if (process.isAlive()) {
      List<ProcessHandle> helpers = process.descendants().toList();
      process.destroyForcibly().onExit().join();
      helpers.forEach(ProcessHandle::destroy);
    }
  }

  private static String complaint(Path err) throws IOException {
    String words = new String(Files.readAllBytes(err), UTF_8);
    return Printable.lastWords(words.replaceAll("://[^/\\s]*@", "://"), 300);
  }

  private Problem failure(String command, String complaint) {
    return new Problem(
        Exit.FAILED, "git %s failed in %s: %s".formatted(command, directory, complaint));
  }
}
