package dev.trtllm.operator.remote;

import dev.trtllm.operator.attempt.WorkDirListing;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.text.Printable;
import dev.trtllm.operator.text.Script;
import dev.trtllm.operator.text.Sha256;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lists, measures and removes what one SlurmCluster has in its workDir. Paths start at workDir.
 *
 * <p>A removal has three steps. A path is first <i>set aside</i> under a hidden name, from which it
 * can be restored. It is then <i>given up</i> under another, and only then deleted. So nothing
 * under its own name is ever half deleted.
 */
public final class Storage {
  private static final Script STORAGE = Script.load(Storage.class, "storage.sh");
  private static final Duration PATIENCE = Duration.ofMinutes(15);

  private final BackgroundShell shell;
  private final String root;
  private final String namespace;
  private final String cluster;
  private final String aside;
  private final String givenUp;

  public Storage(Shell shell, String root, String namespace, String cluster) {
    this.shell = new BackgroundShell(shell, PATIENCE);
    this.root = root;
    this.namespace = namespace;
    this.cluster = cluster;
    // Others may share the workDir, and each finishes only what it began.
    String owner = Sha256.prefix(namespace + "/" + cluster, 8);
    this.aside = ".aside-" + owner + "-";
    this.givenUp = ".removing-" + owner + "-";
  }

  public WorkDirListing list() throws IOException, InterruptedException {
    return list("");
  }

  /** For a caller who may be logged in as another than the account that owns the files. */
  public WorkDirListing list(String account) throws IOException, InterruptedException {
    return StorageOutput.listing(records("list", List.of(namespace, account)), Instant.now());
  }

  /** Looks into these runs' directories, and for their jobs in the queue. */
  public Map<String, WorkDirListing.Inspection> inspect(
      List<String> names, List<String> liveScripts) throws IOException, InterruptedException {
    return StorageOutput.inspections(
        records("inspect", Stream.concat(Stream.of("runs/" + namespace), names.stream()).toList()),
        liveScripts,
        Instant.now());
  }

  /** The bytes of each path that exists. Those that several share count for the first. */
  public Map<String, Long> measure(List<String> paths) throws IOException, InterruptedException {
    return paths.isEmpty() ? Map.of() : StorageOutput.sizes(records("measure", paths));
  }

  /** What an interrupted removal had set aside, under its own name. */
  public List<String> setAsideIn(WorkDirListing listing) {
    return withPrefix(listing, aside);
  }

  /** What an interrupted removal had given up, under its own name. */
  public List<String> givenUpIn(WorkDirListing listing) {
    return withPrefix(listing, givenUp);
  }

  /** The present name of a path that was given up. */
  public String nameOnceGivenUp(String path) {
    int name = path.lastIndexOf('/') + 1;
    return path.substring(0, name) + givenUp + path.substring(name);
  }

  /**
   * The paths that were renamed.
   *
   * @param problem why the others were not
   */
  public record Renamed(Set<String> paths, @Nullable String problem) {}

  public Renamed setAside(Collection<String> paths) throws IOException, InterruptedException {
    return rename("", aside, paths);
  }

  public Renamed restore(Collection<String> paths) throws IOException, InterruptedException {
    return rename(aside, "", paths);
  }

  public Renamed giveUp(Collection<String> paths) throws IOException, InterruptedException {
    return rename(aside, givenUp, paths);
  }

  /** How many files one call deleted, and whether any are left. */
  public record Purged(int files, boolean more) {}

  /** Deletes about so many files of a path that was given up. */
  public Purged purge(String path, int files) throws IOException, InterruptedException {
    List<String> arguments =
        new ArrayList<>(List.of(nameOnceGivenUp(path), Integer.toString(files)));
    if (path.startsWith("runs/")) {
      arguments.addAll(List.of(namespace, cluster));
    }
    Reply reply = run("purge", arguments);
    String[] words = reply.stdout().strip().split(" ", -1);
    if (!reply.ok() || !words[0].matches("\\d{1,9}")) {
      throw new WorkDirException(reply.complaint());
    }
    return new Purged(Integer.parseInt(words[0]), words.length > 1);
  }

  private static List<String> withPrefix(WorkDirListing listing, String prefix) {
    return listing.entries().stream()
        .filter(entry -> entry.own() && entry.name().startsWith(prefix))
        .map(entry -> entry.directory() + "/" + entry.name().substring(prefix.length()))
        .toList();
  }

  private Renamed rename(String from, String to, Collection<String> paths)
      throws IOException, InterruptedException {
    if (paths.isEmpty()) {
      return new Renamed(Set.of(), null);
    }
    Reply reply = run("rename", Stream.concat(Stream.of(from, to), paths.stream()).toList());
    List<String> records = List.of(reply.stdout().split("\0", -1));
    String said = Printable.lastWords(reply.stderr(), 300);
    if (!reply.ok()) {
      throw new WorkDirException(said);
    }
    return new Renamed(
        StorageOutput.values(records, "renamed")
            .collect(Collectors.toCollection(LinkedHashSet::new)),
        StorageOutput.values(records, "failed")
            .findFirst()
            .map(path -> path + " could not be renamed" + (said.isEmpty() ? "" : ": " + said))
            .orElse(null));
  }

  private List<String> records(String operation, List<String> arguments)
      throws IOException, InterruptedException {
    Reply reply = run(operation, arguments);
    if (!reply.ok() || !("\0" + reply.stdout()).endsWith("\0end\0")) {
      throw new WorkDirException(
          reply.stderr().isBlank()
              ? "the list of files is incomplete"
              : Printable.lastWords(reply.stderr(), 600));
    }
    List<String> records = List.of(reply.stdout().split("\0", -1));
    return records.subList(0, records.size() - 2);
  }

  private Reply run(String operation, List<String> arguments)
      throws IOException, InterruptedException {
    return shell.run(
        new Command(
            STORAGE, Stream.concat(Stream.of(operation, root), arguments.stream()).toList()),
        root);
  }
}
