package dev.trtllm.operator.remote;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.WorkDirLayout;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.text.KeyValues;
import dev.trtllm.operator.text.Printable;
import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The work directory as a login node sees it. Needs no SFTP. */
public final class RemoteWorkDir implements WorkDir {
  private static final Script WORKDIR = Script.load(RemoteWorkDir.class, "workdir.sh");
  private static final Script JOB = Script.load(RemoteWorkDir.class, "job.sh");
  private static final Pattern START = Pattern.compile("start\\.(\\d{1,7})\\.(\\d{1,9})");
  private static final Pattern ENDING = Pattern.compile("(\\d{1,3})( terminated)?");

  private static final Script CHECK = Script.load(RemoteWorkDir.class, "check.sh");

  /** The exit status of a file check that could not look. */
  private static final int COULD_NOT_LOOK = 75;

  private static final int NO_WORK_DIR = 76;

  /** The C library's words for errors that say nothing about whether a file exists. */
  private static final Pattern STORAGE_ERROR =
      Pattern.compile(
          "(?m): (Input/output error|I/O error|Stale (NFS )?file handle|Transport endpoint is not"
              + " connected|Cannot send after transport endpoint shutdown|Connection timed out|Host"
              + " is down|No such device|Remote I/O error|Key has expired)$");

  private final Shell shell;
  private final BackgroundReads background;
  private final String root;
  private final String markers;

  public RemoteWorkDir(Shell shell, String root, String markers) {
    this(shell, root, markers, Duration.ofMinutes(1), InstantSource.system());
  }

  /**
   * Keep one for each shell and thread, as it knows which reads are under way. Only one tracker may
   * use {@code markers}, as reading a marker removes it.
   *
   * @param timeout for one read of a run's files
   */
  public RemoteWorkDir(
      Shell shell, String root, String markers, Duration timeout, InstantSource clock) {
    this.shell = shell;
    this.background = new BackgroundReads(shell, timeout, clock);
    this.root = root;
    this.markers = markers;
  }

  @Override
  public boolean contains(String directory) {
    return directory.startsWith(new WorkDirLayout(root).runs() + "/");
  }

  @Override
  public List<Answer<SubmitRecord>> read(List<String> directories) throws IOException {
    List<Answer<SubmitRecord>> records = new ArrayList<>();
    for (Reply reply : each(directories, directory -> List.of("read_ledger", root, directory))) {
      requireWorkDir(reply);
      records.add(ifOk(reply, RemoteWorkDir::submitRecord));
    }
    return records;
  }

  private static SubmitRecord submitRecord(String output) {
    String[] words = output.split("\0", -1);
    boolean prepared = !words[1].isEmpty();
    boolean hasSecrets = !words[3].isEmpty();
    return new SubmitRecord(
        words[0].isEmpty() ? null : new Receipt(words[0]),
        prepared,
        !words[2].isEmpty(),
        hasSecrets,
        prepared && !hasSecrets && !words[4].isEmpty());
  }

  @Override
  public List<Answer<List<String>>> secrets(List<String> directories) throws IOException {
    return inBackground(
        directories.stream().map(directory -> directory + "/" + JobRequest.SECRETS).toList(),
        file -> request(file, "read_secrets", file),
        // Not the complaint, which falls back on what was printed.
        (file, reply) ->
            reply.ok()
                ? Answer.of(secretValues(reply.stdout()))
                : Answer.unreadable(
                    reply.stderr().isBlank() ? file : Printable.lastWords(reply.stderr(), 600)));
  }

  private static List<String> secretValues(String file) {
    String[] words = file.split("\0", -1);
    return IntStream.iterate(1, i -> i < words.length, i -> i + 2).mapToObj(i -> words[i]).toList();
  }

  @Override
  public List<Answer<Boolean>> enter(List<String> directories) throws IOException {
    return inBackground(
        directories,
        directory -> request(directory, "enter", directory),
        (directory, reply) -> Answer.of(reply.ok()));
  }

  @Override
  public List<Optional<String>> prepare(List<DesiredAttempt> requested) throws IOException {
    if (requested.isEmpty()) {
      return List.of();
    }
    List<String> directories = requested.stream().map(DesiredAttempt::directory).toList();
    List<Command> commands = new ArrayList<>(List.of(command("stage", directories)));
    requested.forEach(
        desired ->
            commands.add(
                command(
                    "prepare",
                    preparation(desired.directory(), requireNonNull(desired.request())))));
    commands.add(command("unstage", directories));
    return shell.run(commands).subList(1, commands.size() - 1).stream()
        .map(reply -> reply.ok() ? Optional.<String>empty() : Optional.of(reply.complaint()))
        .toList();
  }

  @Override
  public List<Claim> claim(List<Offer> offers) throws IOException {
    return each(offers, offer -> List.of("claim", offer.directory(), offer.receipt().text()))
        .stream()
        .map(RemoteWorkDir::claimed)
        .toList();
  }

  private static Claim claimed(Reply reply) {
    String[] parts = reply.stdout().split("\0", 2);
    return reply.ok() && parts.length == 2
        ? new Claim(new Receipt(parts[1].strip()), parts[0].equals("released"), "")
        : new Claim(null, false, reply.complaint());
  }

  @Override
  public void recordRelease(List<String> directories, boolean released) throws IOException {
    each(
        directories,
        directory ->
            released
                ? List.of("record_release", directory)
                : List.of("remove", directory + RELEASED, root));
  }

  @Override
  public List<Answer<ExitRecords>> exitRecords(List<String> directories) throws IOException {
    return inBackground(
        directories,
        directory -> request(directory, "traces", root, directory),
        (directory, reply) -> ifOk(reply, RemoteWorkDir::exitRecords));
  }

  static ExitRecords exitRecords(String output) {
    FileCheck.Findings found = FileCheck.Findings.of(output);
    Map<Integer, Start> starts = new HashMap<>();
    for (Map.Entry<String, String> line : found.values().entrySet()) {
      Matcher name = START.matcher(line.getKey());
      Matcher ending = ENDING.matcher(line.getValue());
      if (name.matches()) {
        int restart = Integer.parseInt(name.group(2));
        starts.merge(
            Integer.valueOf(name.group(1)),
            ending.matches()
                ? new Start(restart, Integer.valueOf(ending.group(1)), ending.group(2) != null)
                : new Start(restart, null, false),
            (one, other) -> one.restart() > other.restart() ? one : other);
      }
    }
    return new ExitRecords(starts, KeyValues.parse(found.text()));
  }

  @Override
  public List<Answer<Optional<Chunk>>> readLogs(List<Span> spans) throws IOException {
    return inBackground(
        spans,
        span -> new BackgroundReads.Request(FileReads.read(span), List.of(span.file())),
        (span, reply) -> {
          Optional<Chunk> chunk = FileReads.chunk(reply);
          return chunk.isPresent() || reply.status() == FileReads.NO_FILE
              ? Answer.of(chunk)
              : Answer.unreadable(span.file() + ": " + reply.complaint());
        });
  }

  @Override
  public Set<String> takeMarkers() throws IOException {
    return shell
        .run(new Command(WORKDIR, "take_markers", markers))
        .stdout()
        .lines()
        .collect(Collectors.toSet());
  }

  @Override
  public List<Answer<Boolean>> remove(List<String> files) throws IOException {
    return inBackground(
        files,
        file -> request(file, "remove", file, root),
        (file, reply) -> ifOk(reply, output -> true));
  }

  @Override
  public List<Answer<Boolean>> makeDirectories(List<List<String>> groups) throws IOException {
    return inBackground(
        groups,
        group ->
            new BackgroundReads.Request(
                command("make_directories", group), group.subList(0, Math.min(2, group.size()))),
        (group, reply) -> Answer.of(reply.ok()));
  }

  @Override
  public List<Answer<FileCheck.Findings>> fileCheck(List<FileCheck> fileChecks) throws IOException {
    return inBackground(
        fileChecks,
        this::request,
        (fileCheck, reply) ->
            reply.status() == COULD_NOT_LOOK
                    || reply.status() > 128
                    || STORAGE_ERROR.matcher(reply.stderr()).find()
                ? Answer.unreadable(reply.complaint())
                : Answer.of(FileCheck.Findings.of(reply.stdout())));
  }

  private BackgroundReads.Request request(FileCheck fileCheck) {
    List<String> paths =
        fileCheck.arguments().stream()
            .filter(argument -> argument.startsWith("/") && !argument.equals(root))
            .sorted(Comparator.comparing(path -> !path.startsWith(root + "/")))
            .toList();
    return new BackgroundReads.Request(
        new Command(
            new Script(CHECK.text() + fileCheck.script().text()),
            Stream.concat(Stream.of(root), fileCheck.arguments().stream()).toList()),
        paths.isEmpty() ? List.of(root) : paths);
  }

  /** The text of an attempt's {@code job.sh}. */
  public String batchScript(String directory) {
    return "#!/bin/bash\n"
        + JOB.bind()
            .set("trtllm_directory", directory)
            .set("trtllm_started", markers + "/" + WorkDir.marker(directory, "start"))
            .set("trtllm_ended", markers + "/" + WorkDir.marker(directory, "end"))
            .include(JobRequest.SUPERVISE)
            .text();
  }

  private List<String> preparation(String directory, JobRequest request) {
    List<String> words = new ArrayList<>(List.of(directory, markers));
    words.add(
        request.usersWorkingDir(directory).isPresent()
            ? directory
            : requireNonNullElse(request.workingDir(), directory));
    words.add(Integer.toString(2 * request.secrets().size()));
    request.secrets().forEach((name, value) -> words.addAll(List.of(name, value)));
    request.files().forEach((name, text) -> words.addAll(List.of(name, text)));
    words.addAll(List.of(SCRIPT.substring(1), batchScript(directory)));
    return words;
  }

  private static Command command(String operation, List<String> arguments) {
    return new Command(WORKDIR, Stream.concat(Stream.of(operation), arguments.stream()).toList());
  }

  private <T> List<Reply> each(List<T> items, Function<T, List<String>> words)
      throws ShellException {
    return shell.run(items.stream().map(item -> new Command(WORKDIR, words.apply(item))).toList());
  }

  private static BackgroundReads.Request request(String path, String... words) {
    return new BackgroundReads.Request(new Command(WORKDIR, words), List.of(path));
  }

  private <I, T> List<Answer<T>> inBackground(
      List<I> items,
      Function<I, BackgroundReads.Request> request,
      BiFunction<I, Reply, Answer<T>> meaning)
      throws IOException {
    List<Answer<T>> answers = new ArrayList<>();
    for (Answer<Reply> answer : background.run(items.stream().map(request).toList())) {
      I item = items.get(answers.size());
      requireWorkDir(answer.value());
      answers.add(answer.flatMap(reply -> meaning.apply(item, reply)));
    }
    return answers;
  }

  private static <T> Answer<T> ifOk(Reply reply, Function<String, T> meaning) {
    return reply.ok()
        ? Answer.of(meaning.apply(reply.stdout()))
        : Answer.unreadable(reply.complaint());
  }

  private static void requireWorkDir(@Nullable Reply reply) throws WorkDirException {
    if (reply != null && reply.status() == NO_WORK_DIR) {
      throw new WorkDirException(Printable.lastWords(reply.stderr(), 600));
    }
  }
}
