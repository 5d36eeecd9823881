package dev.trtllm.operator.simulation;

import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.remote.Receipt;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.remote.WorkDir.Start;
import dev.trtllm.operator.text.KeyValues;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A model of the shared storage. What a job writes shows on the login node up to 80 s later. */
final class ModelFiles implements WorkDir {
  static final String ROOT = "/work";

  boolean imageImported;

  private final World world;
  private final boolean receipts;
  private final Map<String, Directory> directories = new HashMap<>();
  private final Set<String> markers = new HashSet<>();

  static final class Directory {
    boolean prepared;
    boolean released;
    boolean hasSecrets;
    Receipt receipt;
    String record = "";
    final Set<ModelOperator> readBy = new HashSet<>();

    /** Those that wrote the secrets, or found them when they first read the directory. */
    final Set<ModelOperator> secretsKnownTo = new HashSet<>();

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

  void forEach(BiConsumer<String, Directory> action) {
    directories.forEach(action);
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
        name -> {
          Directory found = at(name);
          if (found.readBy.add(world.caller) && found.hasSecrets) {
            found.secretsKnownTo.add(world.caller);
          }
          List<String> secrets = found.hasSecrets ? List.of(ModelRun.SECRET_VALUE) : List.of();
          return new SubmitRecord(found.receipt, found.prepared, found.released, secrets);
        });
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
          Directory directory = at(desired.directory());
          JobRequest request = desired.request();
          if (!directory.prepared && !request.secrets().isEmpty()) {
            world.check(
                Stream.concat(request.options().stream(), request.files().values().stream())
                    .noneMatch(text -> text.contains(ModelRun.SECRET_VALUE)),
                "a secret is in a script or an option of " + desired.directory());
            directory.hasSecrets = true;
            directory.secretsKnownTo.add(world.caller);
          }
          if (!directory.prepared) {
            directory.record = request.files().get("attempt");
          }
          directory.prepared = true;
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
        "exit records",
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
  public void remove(List<String> files) {
    String name = "/" + JobRequest.SECRETS;
    for (String file : files) {
      if (file.endsWith(name)) {
        Directory directory = at(file.substring(0, file.length() - name.length()));
        if (directory.hasSecrets) {
          world.reach("secrets are removed");
        }
        directory.hasSecrets = false;
        directory.secretsKnownTo.clear();
      }
    }
  }

  @Override
  public void makeDirectories(List<String> some) {}

  @Override
  public List<FileCheck.Findings> fileCheck(List<FileCheck> fileChecks) throws IOException {
    return world.each(
        "check", fileChecks, false, check -> FileCheck.Findings.of(output(check.arguments())));
  }

  /** Knows the image and a run's last attempt. Any other check prints nothing: "cannot tell". */
  private String output(List<String> arguments) {
    if (arguments.stream().anyMatch(path -> path.startsWith(ROOT + "/images/"))) {
      return imageImported ? "stamp=1\n" : "missing=yes\n";
    }
    if (arguments.size() != 1 || !contains(arguments.get(0))) {
      return "";
    }
    return directories.entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(arguments.get(0) + "/"))
        .map(entry -> entry.getValue().record)
        .filter(record -> !record.isEmpty())
        .max(
            Comparator.comparing(
                record ->
                    Integer.valueOf(KeyValues.parse(record).getOrDefault("input.sequence", "0"))))
        .orElse("");
  }
}
