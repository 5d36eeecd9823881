package dev.trtllm.operator.cli.files;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.remote.FileReads;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.text.Printable;
import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Copies files of a job's working directory to the same relative paths in a local directory. */
final class JobDownload {
  private static final Script LIST = Script.load(JobDownload.class, "list-files.sh");

  /** About 100,000 names. A login node is no place to walk a larger tree. */
  private static final int MAX_LISTING = 12 << 20;

  private static final int TIMED_OUT = 124;
  private static final int FILES_AT_ONCE = 100;

  private final RemoteFiles files;
  private final String source;
  private final TargetDirectory target;
  private final Terminal terminal;
  private final Map<RemoteEntry, Path> wanted = new LinkedHashMap<>();
  private boolean incomplete;
  private long done;
  private int saved;

  JobDownload(RemoteFiles files, String source, Path target, Terminal terminal) {
    this.files = files;
    this.source = source;
    this.target = new TargetDirectory(target);
    this.terminal = terminal;
  }

  /** A path as the user typed it, relative to the job's directory. */
  static String relative(String typed, String directory) {
    String path =
        InheritedSettings.normal(typed.startsWith("/") ? typed : directory + "/" + typed) + "/";
    String base = InheritedSettings.normal(directory).replaceFirst("/?\\z", "/");
    String rest =
        path.startsWith(base) ? path.substring(base.length()).replaceFirst("/\\z", "") : "..";
    if (typed.isEmpty() || !RemoteEntry.descends(rest)) {
      throw Problem.usage(
          "'%s' is not a path inside the job's working directory, %s. Write it without '..', such as results/loss.csv."
              .formatted(typed, directory));
    }
    return rest;
  }

  Exit run(List<String> paths, boolean overwrite) throws IOException, InterruptedException {
    List<RemoteEntry> entries = list(paths);
    for (RemoteEntry entry : entries) {
      choose(entry, overwrite);
    }
    List<RemoteEntry> regular = wanted.keySet().stream().filter(RemoteEntry::isFile).toList();
    TransferBar bar =
        new TransferBar(terminal, regular.stream().mapToLong(RemoteEntry::size).sum());
    try {
      fetch(regular, bar);
    } finally {
      bar.end();
    }
    for (Map.Entry<RemoteEntry, Path> other : wanted.entrySet()) {
      if (other.getKey().type() == 'd') {
        target.makeDirectories(other.getValue());
      } else if (other.getKey().type() == 'l') {
        target.link(other.getValue(), other.getKey());
      }
    }
    terminal.tell(
        "Fetched %s in %d of %d files from %s."
            .formatted(
                TextFormat.bytes(done),
                saved,
                entries.stream().filter(RemoteEntry::isFile).count(),
                source));
    Set<String> names = entries.stream().map(RemoteEntry::name).collect(Collectors.toSet());
    entries.stream()
        .filter(
            entry ->
                entry.name().isEmpty()
                    || !names.contains(entry.name().replaceFirst("/?[^/]*\\z", "")))
        .flatMap(entry -> target.placeOf(entry).stream())
        .filter(Files::exists)
        .forEach(place -> terminal.print(Printable.of(place.toString())));
    return incomplete ? Exit.FAILED : Exit.OK;
  }

  private List<RemoteEntry> list(List<String> paths) throws IOException, InterruptedException {
    Reply reply =
        files.run(
            new Command(
                LIST,
                Stream.concat(Stream.of(Integer.toString(MAX_LISTING), source), paths.stream())
                    .toList()));
    if (reply.bytes().length >= MAX_LISTING || reply.status() == TIMED_OUT) {
      throw new Problem(
          Exit.FAILED,
          "That is more than about 100,000 files, or than the login node lists in 45 s. Name fewer,"
              + " or pack them with tar in a job.");
    }
    if (reply.status() == FileReads.NO_FILE) {
      throw new Problem(
          Exit.NOT_FOUND,
          reply.complaint() + " on the cluster. Paths start at the job's working directory.");
    }
    if (!reply.ok()) {
      throw new Problem(
          Exit.DENIED,
          "Cannot list all of that in %s (%s). Ask its owner for access, or name less."
              .formatted(source, reply.complaint()));
    }
    return RemoteEntry.parse(reply.stdout());
  }

  /** Writes nothing, so that a refusal leaves the target as it was. */
  private void choose(RemoteEntry entry, boolean overwrite) throws IOException {
    Path place = target.placeOf(entry).orElse(null);
    if (entry.whyLeftOut().isPresent()) {
      terminal.tell("Left out %s: %s.".formatted(entry.name(), entry.whyLeftOut().get()));
    } else if (place == null) {
      incomplete = true;
      terminal.tell(
          "Left out %s: its name is not UTF-8, or your locale is not. Rename it, or set LC_ALL=C.UTF-8."
              .formatted(entry.name()));
    } else if (entry.type() == 'd' || !TargetDirectory.has(place, entry)) {
      if (entry.type() != 'd' && Files.isDirectory(place, LinkOption.NOFOLLOW_LINKS)) {
        throw new Problem(
            Exit.FAILED,
            place
                + " is a directory, and the job has a file of that name. Remove it, or choose"
                + " another directory with -o.");
      }
      if (entry.type() != 'd' && !overwrite && Files.exists(place, LinkOption.NOFOLLOW_LINKS)) {
        throw new Problem(
            Exit.FAILED,
            place
                + " exists and is another file. Pass --overwrite, or choose a directory with -o.");
      }
      wanted.put(entry, place);
    }
  }

  /** Small files share a round trip. */
  private void fetch(List<RemoteEntry> all, TransferBar bar)
      throws IOException, InterruptedException {
    for (int first = 0; first < all.size(); ) {
      int end = first + 1;
      long bytes = all.get(first).size();
      while (end < all.size()
          && end - first < FILES_AT_ONCE
          && bytes + all.get(end).size() <= RunFiles.CHUNK_BYTES) {
        bytes += all.get(end++).size();
      }
      List<RemoteEntry> some = all.subList(first, end);
      List<Optional<RunFiles.Chunk>> whole =
          bytes > RunFiles.CHUNK_BYTES
              ? List.of(Optional.empty())
              : files.read(some.stream().map(entry -> span(entry, 0)).toList());
      for (int i = 0; i < some.size(); i++) {
        save(some.get(i), whole.get(i), bar);
      }
      first = end;
    }
  }

  private void save(RemoteEntry entry, Optional<RunFiles.Chunk> whole, TransferBar bar)
      throws IOException, InterruptedException {
    Path place = requireNonNull(wanted.get(entry));
    try (FileChannel part = target.openPart(place, entry)) {
      if (part.tryLock() == null) {
        throw new Problem(
            Exit.FAILED,
            "Another download is writing %s. Wait for it, or choose another directory."
                .formatted(place));
      }
      boolean intact;
      if (whole.isPresent() && whole.get().fileSize() == entry.size()) {
        intact = append(part.truncate(0), whole.get(), bar) == entry.size();
      } else {
        intact = copyInChunks(entry, part, bar);
      }
      if (intact) {
        TargetDirectory.finish(place, entry);
        saved++;
      } else {
        incomplete = true;
        Files.delete(TargetDirectory.part(place, entry));
        bar.remark(
            "Left out " + entry.name() + ": it changed on the cluster meanwhile. Fetch it again.");
      }
    }
  }

  /**
   * Whether the copy is of one version of the file. A file that only grew is cut where it was
   * listed.
   */
  private boolean copyInChunks(RemoteEntry entry, FileChannel part, TransferBar bar)
      throws IOException, InterruptedException {
    done += part.position(part.size()).position();
    while (part.position() < entry.size()) {
      Optional<RunFiles.Chunk> chunk = files.read(List.of(span(entry, part.position()))).get(0);
      if (chunk.isEmpty() || append(part, chunk.get(), bar) == 0) {
        return false;
      }
    }
    Reply listed =
        files.run(new Command(LIST, Integer.toString(MAX_LISTING), source, entry.name()));
    RemoteEntry now = RemoteEntry.parse(listed.stdout()).stream().findFirst().orElse(null);
    boolean grew = now != null && now.inode().equals(entry.inode()) && now.size() > entry.size();
    if (grew) {
      bar.remark(entry.name() + " is still being written, so the copy is only its beginning.");
    }
    return grew || entry.equals(now);
  }

  private int append(FileChannel part, RunFiles.Chunk chunk, TransferBar bar) throws IOException {
    int length = chunk.bytes().remaining();
    while (chunk.bytes().hasRemaining()) {
      part.write(chunk.bytes());
    }
    done += length;
    bar.show(done);
    return length;
  }

  private WorkDir.Span span(RemoteEntry entry, long offset) {
    return new WorkDir.Span(
        source + "/" + entry.name(),
        offset,
        (int) Math.min(RunFiles.CHUNK_BYTES, entry.size() - offset));
  }
}
