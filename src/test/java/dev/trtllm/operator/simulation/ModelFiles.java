package dev.trtllm.operator.simulation;

import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.remote.Receipt;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.remote.WorkDir.Start;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** A model of the shared storage. What a job writes shows on the login node up to 80 s later. */
final class ModelFiles implements WorkDir {
  static final String ROOT = "/work";

  private final World world;
  private final boolean receipts;
  private final Map<String, Directory> directories = new HashMap<>();
  private final Set<String> markers = new HashSet<>();

  static final class Directory {
    boolean prepared;
    boolean released;
    Receipt receipt;
    String record = "";
    final Map<Integer, Start> starts = new HashMap<>();
    final Map<String, String> outputs = new HashMap<>();
  }

  /**
   * Without {@code receipts}, every offer wins and none is kept: the protocol's one guard is gone.
   */
  ModelFiles(World world, boolean receipts) {
    this.world = world;
    this.receipts = receipts;
  }

  Directory at(String directory) {
    return directories.computeIfAbsent(directory, name -> new Directory());
  }

  void jobWrites(String directory, String event, Consumer<Directory> write) {
    markers.add(WorkDir.marker(directory, event));
    world.after(
        world.chance(0.3) ? world.random.nextInt(80) : 0, () -> write.accept(at(directory)));
  }

  @Override
  public boolean contains(String directory) {
    return directory.startsWith(ROOT + "/runs/");
  }

  @Override
  public List<SubmitRecord> read(List<String> some) throws IOException {
    return world.each(
        "read",
        some,
        false,
        name ->
            new SubmitRecord(at(name).receipt, at(name).prepared, at(name).released, List.of()));
  }

  @Override
  public List<Optional<String>> prepare(List<DesiredAttempt> requested) throws IOException {
    return world.each(
        "prepare",
        requested,
        true,
        desired -> {
          if (world.fault(0.03)) {
            return Optional.of("No space left on device");
          }
          at(desired.directory()).prepared = true;
          at(desired.directory()).record = desired.request().files().get("attempt");
          return Optional.empty();
        });
  }

  @Override
  public List<Claim> claim(List<Offer> offers) throws IOException {
    return world.each(
        "claim",
        offers,
        true,
        offer -> {
          Directory directory = at(offer.directory());
          if (!receipts) {
            return new Claim(offer.receipt(), false, "");
          }
          if (directory.receipt == null && !world.fault(0.03)) {
            directory.receipt = offer.receipt();
          }
          return new Claim(directory.receipt, directory.released, "No space left on device");
        });
  }

  @Override
  public void recordRelease(List<String> some, boolean released) throws IOException {
    world.each("record " + released, some, false, name -> at(name).released = released);
  }

  @Override
  public List<ExitRecords> exitRecords(List<String> some) throws IOException {
    return world.each(
        "traces",
        some,
        false,
        name -> new ExitRecords(Map.copyOf(at(name).starts), Map.copyOf(at(name).outputs)));
  }

  @Override
  public List<Optional<Chunk>> readLogs(List<Span> spans) throws IOException {
    return world.each(
        "logs",
        spans,
        false,
        span ->
            at(span.file().substring(0, span.file().lastIndexOf('/'))).starts.isEmpty()
                ? Optional.empty()
                : Optional.of(new Chunk("", 0)));
  }

  @Override
  public Set<String> takeMarkers() {
    world.note("markers");
    // Markers are a hint only, so they may be lost at any time.
    Set<String> taken = world.chance(0.3) ? Set.of() : Set.copyOf(markers);
    markers.clear();
    return taken;
  }

  @Override
  public void remove(List<String> files) {}

  @Override
  public void makeDirectories(List<String> some) {}

  /** A survey of a run's directory finds its last attempt. Any other "cannot tell". */
  @Override
  public List<FileCheck.Findings> fileCheck(List<FileCheck> fileChecks) throws IOException {
    return world.each(
        "survey",
        fileChecks,
        false,
        fileCheck ->
            FileCheck.Findings.of(
                directories.entrySet().stream()
                    .filter(
                        entry ->
                            fileCheck.arguments().size() == 1
                                && entry.getValue().prepared
                                && entry.getKey().startsWith(fileCheck.arguments().get(0) + "/"))
                    .max(Map.Entry.comparingByKey())
                    .map(entry -> entry.getValue().record)
                    .orElse("")));
  }
}
