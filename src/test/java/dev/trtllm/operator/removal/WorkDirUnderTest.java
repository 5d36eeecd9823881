package dev.trtllm.operator.removal;

import static java.util.stream.Collectors.toMap;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.attempt.WorkDirLayout;
import dev.trtllm.operator.channel.Team;
import dev.trtllm.operator.container.ImageReference;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.remote.LocalBash;
import dev.trtllm.operator.remote.Storage;
import dev.trtllm.operator.retention.Item;
import dev.trtllm.operator.retention.Items;
import dev.trtllm.operator.retention.Needs;
import dev.trtllm.operator.slurm.JobRow;
import dev.trtllm.operator.slurm.Slurm;
import dev.trtllm.operator.ssh.Background;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.step.ImageResolver;
import dev.trtllm.operator.text.Sha256;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A workDir on this machine, the real scripts in a real bash, and a {@link Team} whose runs ended
 * long ago. The queue and the rest of the operator are stand-ins.
 */
final class WorkDirUnderTest implements Removal.Operator, Closeable {
  static final Instant LONG_AGO = Instant.parse("2020-01-01T00:00:00Z");

  final Path root;
  final Team team;
  final List<Team> others = new ArrayList<>();
  final List<String> queue = new ArrayList<>();
  final Map<String, Boolean> found = new TreeMap<>();
  final List<Duration> pauses = new ArrayList<>();
  final LocalBash bash;

  /** Runs before each command that is started on the login node. */
  Hook beforeCommand = operation -> {};

  /** What the operator's caches show, if that is less than the API server has. */
  List<Run<?>> cached;

  boolean holding = true;

  interface Hook {
    void run(String operation) throws ShellException;
  }

  WorkDirUnderTest(Path home) throws IOException {
    root = Files.createDirectories(home.resolve("work"));
    team =
        new Team(
            "team", root.toString(), LONG_AGO, "retention: {finishedRuns: 30d, unusedImages: 60d}");
    bash = new LocalBash(home);
  }

  /** A build that succeeded, with its wheel and installation. */
  Path build(String name, String... spec) {
    team.build(name, spec);
    team.end(name, Phase.SUCCEEDED);
    Path directory = Path.of(team.directory(name));
    write(directory.resolve("compile-1/attempt"), "cluster=slurm\nstep=Compile\nattempt=1\n");
    write(directory.resolve("compile-1/slurm.log"), name);
    write(Path.of(team.wheel(name)), name);
    write(installation(name).resolve("site-packages/tensorrt_llm/__init__.py"), name);
    link(
        installation(name).resolve("requirements"),
        root.resolve("installs/requirements/" + "0".repeat(32)));
    return directory;
  }

  Path installation(String name) {
    return Path.of(new WorkDirLayout(root.toString()).installation(team.directory(name)));
  }

  Path donor(String name) {
    return write(
            root.resolve("donors/settings/7-" + name + "/outputs"),
            "wheel=" + team.wheel(name) + "\n")
        .getParent();
  }

  Path indexed(String name, String commit) {
    return write(
        root.resolve("wheels/" + Sha256.prefix(name, 32)),
        "commit=" + commit + "\nwheel=" + team.wheel(name) + "\n");
  }

  Path image(String reference, String... namespaces) {
    Path file =
        write(
            root.resolve(
                "images/devel-x86_64-"
                    + ImageResolver.digest(ImageReference.parse(reference).orElseThrow())
                    + ".sqsh"),
            reference);
    Stream.of(namespaces)
        .forEach(
            namespace ->
                write(
                    Path.of(
                        new WorkDirLayout(root.toString()).imageUse(namespace, file.toString())),
                    ""));
    return file;
  }

  Path write(Path file, String text) {
    try {
      Files.createDirectories(file.getParent());
      return Files.writeString(file, text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Path link(Path name, Path target) {
    try {
      Files.createDirectories(name.getParent());
      return Files.createSymbolicLink(name, target);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Makes all that is there as old as the runs. */
  WorkDirUnderTest age() {
    Program.output(
        "find",
        root.toString(),
        "-exec",
        "touch",
        "-h",
        "-d",
        "@" + LONG_AGO.getEpochSecond(),
        "{}",
        "+");
    return this;
  }

  /** Each file and link below a path, with what it holds. */
  static List<String> contents(Path top) {
    return Files.exists(top, LinkOption.NOFOLLOW_LINKS)
        ? Program.output("find", top.toString(), "!", "-type", "d", "-printf", "%p %s %l\\n")
            .lines()
            .sorted()
            .toList()
        : List.of();
  }

  Removal.Report pass() throws InterruptedException {
    holding = true;
    return new Removal(survey(), this).run();
  }

  /** Why each item stays, by the name of its resource or else its own. */
  Map<String, String> kept() throws IOException, InterruptedException {
    Survey survey = survey();
    return survey
        .inspect(Items.in(survey.storage().list(), needs(true).orElseThrow(), Instant.now()))
        .stream()
        .filter(item -> item.keptBecause() != null)
        .collect(
            toMap(
                item -> item.run() == null ? item.name() : item.run().name(),
                Item::keptBecause,
                (one, other) -> one));
  }

  private Survey survey() {
    Shell shell =
        commands -> {
          for (Command command : commands) {
            if (command.background().action() == Background.Action.START_AND_WAIT) {
              beforeCommand.run(command.arguments().get(0));
            }
          }
          return bash.run(commands);
        };
    Slurm slurm =
        (Slurm)
            Proxy.newProxyInstance(
                Slurm.class.getClassLoader(),
                new Class<?>[] {Slurm.class},
                (proxy, method, none) ->
                    queue.stream()
                        .map(
                            script ->
                                new JobRow(
                                    "1", null, "1", "RUNNING", "", script, "", null, null, null, 0,
                                    0))
                        .toList());
    return new Survey(new Storage(shell, root.toString(), "team", "default"), slurm, "slurm");
  }

  @Override
  public Optional<Needs> needs(boolean fresh) {
    List<Run<?>> runs = new ArrayList<>(fresh || cached == null ? team.runs() : cached);
    others.forEach(other -> runs.addAll(other.runs()));
    return Optional.of(
        new Needs(
            team.cluster,
            Stream.concat(Stream.of(team), others.stream()).map(each -> each.cluster).toList(),
            runs));
  }

  @Override
  public void holdNewRuns(boolean hold) {
    holding = hold;
  }

  @Override
  public void found(Run<?> run, boolean present) {
    found.put(run.getMetadata().getName(), present);
  }

  @Override
  public void pause(Duration time) {
    pauses.add(time);
  }

  @Override
  public void close() throws IOException {
    bash.close();
  }
}
