package dev.trtllm.operator.remote;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.WorkDirLayout;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.text.KeyValues;
import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The work directory as a login node sees it. Needs no SFTP. */
public final class RemoteWorkDir implements WorkDir {
  private static final Script WORKDIR = Script.load(RemoteWorkDir.class, "workdir.sh");
  private static final Script JOB = Script.load(RemoteWorkDir.class, "job.sh");
  private static final Pattern START = Pattern.compile("start\\.(\\d{1,7})\\.(\\d{1,9})");
  private static final Pattern ENDING = Pattern.compile("(\\d{1,3})( terminated)?");

  private final Shell shell;
  private final String root;
  private final String markers;

  /** Only one tracker may use {@code markers}, as reading a marker removes it. */
  public RemoteWorkDir(Shell shell, String root, String markers) {
    this.shell = shell;
    this.root = root;
    this.markers = markers;
  }

  @Override
  public boolean contains(String directory) {
    return directory.startsWith(new WorkDirLayout(root).runs() + "/");
  }

  @Override
  public List<SubmitRecord> read(List<String> directories) throws IOException {
    List<SubmitRecord> records = new ArrayList<>();
    for (Reply reply : each(directories, directory -> List.of("read_ledger", root, directory))) {
      List<String> words = List.of(succeeded(reply).stdout().split("\0", -1));
      records.add(
          new SubmitRecord(
              words.get(0).isEmpty() ? null : new Receipt(words.get(0)),
              !words.get(1).isEmpty(),
              !words.get(2).isEmpty(),
              IntStream.iterate(4, i -> i < words.size(), i -> i + 2)
                  .mapToObj(words::get)
                  .toList()));
    }
    return records;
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
                : List.of("remove", directory + RELEASED));
  }

  @Override
  public List<ExitRecords> exitRecords(List<String> directories) throws IOException {
    List<ExitRecords> exitRecords = new ArrayList<>();
    for (Reply reply : each(directories, directory -> List.of("traces", root, directory))) {
      exitRecords.add(exitRecords(succeeded(reply).stdout()));
    }
    return exitRecords;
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
  public List<Optional<Chunk>> readLogs(List<Span> spans) throws IOException {
    return shell.run(spans.stream().map(FileReads::read).toList()).stream()
        .map(FileReads::chunk)
        .toList();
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
  public void remove(List<String> files) throws IOException {
    each(files, file -> List.of("remove", file));
  }

  @Override
  public void makeDirectories(List<String> directories) throws IOException {
    if (!directories.isEmpty()) {
      shell.run(command("make_directories", directories));
    }
  }

  @Override
  public List<FileCheck.Findings> fileCheck(List<FileCheck> fileChecks) throws IOException {
    return shell
        .run(
            fileChecks.stream()
                .map(fileCheck -> new Command(fileCheck.script(), fileCheck.arguments()))
                .toList())
        .stream()
        .map(reply -> FileCheck.Findings.of(reply.stdout()))
        .toList();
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

  private static Reply succeeded(Reply reply) throws WorkDirException {
    if (!reply.ok()) {
      throw new WorkDirException(reply.complaint());
    }
    return reply;
  }
}
