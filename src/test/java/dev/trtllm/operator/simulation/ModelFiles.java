package dev.trtllm.operator.simulation;

import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.remote.Answer;
import dev.trtllm.operator.remote.Receipt;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.remote.WorkDir.Start;
import dev.trtllm.operator.text.KeyValues;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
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

  /** The files of one run that can be hung or unreadable. */
  enum Kind {
    RECEIPT,
    SECRETS,
    EXIT_RECORDS,
    LOG,
    CHECKED
  }

  /** Lasts until it is fixed. A hung file gives no answer at first, and is called hung later. */
  record Broken(ModelRun run, Kind kind, Instant reportedFrom) {}

  final List<Broken> broken = new ArrayList<>();

  static final class Directory {
    boolean prepared;
    boolean released;
    boolean hasSecrets;
    boolean hadSecrets;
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
  public List<Answer<SubmitRecord>> read(List<String> some) throws IOException {
    return world.each(
        "read",
        some,
        false,
        name -> {
          Directory found = at(name);
          return brokenAt(Kind.RECEIPT, name).isPresent() && found.receipt != null
              ? Answer.unreadable(name + ": " + Kind.RECEIPT)
              : Answer.of(
                  new SubmitRecord(
                      found.receipt,
                      found.prepared,
                      found.released,
                      found.hasSecrets,
                      found.hadSecrets && !found.hasSecrets));
        });
  }

  @Override
  public List<Answer<List<String>>> secrets(List<String> some) throws IOException {
    return world.each(
        "secrets", some, false, name -> answer(Kind.SECRETS, name, List.of(ModelRun.SECRET_VALUE)));
  }

  @Override
  public List<Answer<Boolean>> enter(List<String> some) {
    return some.stream().map(name -> Answer.of(true)).toList();
  }

  private Optional<Broken> brokenAt(Kind kind, String path) {
    return broken.stream().filter(file -> file.kind() == kind && file.run().owns(path)).findFirst();
  }

  private <T> Answer<T> answer(Kind kind, String path, T value) {
    Broken file = brokenAt(kind, path).orElse(null);
    if (file == null) {
      return world.fault(0.05) ? Answer.late() : Answer.of(value);
    }
    return world.instant().isBefore(file.reportedFrom())
        ? Answer.late()
        : Answer.unreadable(path + ": " + kind);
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
            directory.hadSecrets = true;
            directory.hasSecrets = !Receipt.WITHDRAWN.equals(directory.receipt);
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
  public List<Answer<ExitRecords>> exitRecords(List<String> some) throws IOException {
    return world.each(
        "exit records",
        some,
        false,
        name ->
            answer(
                Kind.EXIT_RECORDS,
                name,
                new ExitRecords(Map.copyOf(at(name).starts), Map.copyOf(at(name).outputs))));
  }

  @Override
  public List<Answer<Optional<Chunk>>> readLogs(List<Span> spans) throws IOException {
    return world.each(
        "logs",
        spans,
        false,
        span ->
            answer(
                Kind.LOG,
                span.file(),
                at(span.file().substring(0, span.file().lastIndexOf('/'))).starts.isEmpty()
                    ? Optional.empty()
                    : Optional.of(new Chunk("", 0))));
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
  public List<Answer<Boolean>> remove(List<String> files) throws IOException {
    return world.each("remove", files, false, this::remove);
  }

  private Answer<Boolean> remove(String file) {
    String name = "/" + JobRequest.SECRETS;
    Answer<Boolean> answer = answer(Kind.SECRETS, file, true);
    if (file.endsWith(name) && answer.value() != null) {
      Directory directory = at(file.substring(0, file.length() - name.length()));
      if (directory.hasSecrets) {
        world.reach("secrets are removed");
      }
      directory.hasSecrets = false;
    }
    return answer;
  }

  @Override
  public List<Answer<Boolean>> makeDirectories(List<List<String>> groups) {
    return groups.stream().map(group -> Answer.of(true)).toList();
  }

  @Override
  public List<Answer<FileCheck.Findings>> fileCheck(List<FileCheck> fileChecks) throws IOException {
    // A checkout of a run's own ends with its name, and its directory has an id after that.
    return world.each(
        "check",
        fileChecks,
        false,
        check ->
            answer(
                Kind.CHECKED,
                String.join("-", check.arguments()) + "-",
                FileCheck.Findings.of(output(check.arguments()))));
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
