package dev.trtllm.operator.removal;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.attempt.WorkDirListing;
import dev.trtllm.operator.remote.Storage;
import dev.trtllm.operator.remote.WorkDirException;
import dev.trtllm.operator.retention.Ages;
import dev.trtllm.operator.retention.Item;
import dev.trtllm.operator.retention.Items;
import dev.trtllm.operator.retention.Needs;
import dev.trtllm.operator.retention.PruneRequest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a workDir, which removes all that is due. It may be cut off anywhere: the next pass
 * restores what was only set aside, and deletes what was given up.
 */
public final class Removal {
  private static final int FILES_AT_ONCE = 1000;
  private static final Duration AFTER_A_FILE = Duration.ofMillis(1);
  private static final Duration AFTER_A_COMMAND = Duration.ofMillis(50);

  private final Survey survey;
  private final Storage storage;
  private final Operator operator;
  private final Set<String> considered = new HashSet<>();
  private final List<Item> removed = new ArrayList<>();
  private final Set<String> problems = new LinkedHashSet<>();
  private boolean resumed;
  private boolean unsettled;

  /** What a removal needs of the rest of the operator. */
  public interface Operator {
    /**
     * From the caches, or if {@code fresh} from the API server. Empty once the cluster is gone. It
     * is asked again and again, so that an edit stops a long pass.
     */
    Optional<Needs> needs(boolean fresh);

    /** While this is on, no run takes its first look at the workDir. It is on at the start. */
    void holdNewRuns(boolean hold);

    /** Says whether a run's directory is there. */
    void found(Run<?> run, boolean present);

    void pause(Duration time) throws InterruptedException;
  }

  /**
   * What a pass did, and the first thing that went wrong.
   *
   * @param resumed whether it deleted what an earlier one had given up
   * @param unsettled whether files may still be set aside, so that new runs are still held
   */
  public record Report(
      List<Item> removed, boolean resumed, @Nullable String problem, boolean unsettled) {
    public static Report failed(@Nullable String problem, boolean unsettled) {
      return new Report(List.of(), false, problem, unsettled);
    }

    public boolean isNews() {
      return resumed || removed.stream().anyMatch(item -> item.kind() != Item.Kind.IMAGE_USE);
    }

    public String message() {
      String own = "Removed " + Item.count(removed) + ".";
      return !resumed
          ? own
          : "Finished an interrupted removal." + (removed.isEmpty() ? "" : " " + own);
    }
  }

  public Removal(Survey survey, Operator operator) {
    this.survey = survey;
    this.storage = survey.storage();
    this.operator = operator;
  }

  public Report run() throws InterruptedException {
    try {
      WorkDirListing listing = recover();
      operator.holdNewRuns(false);
      List<String> givenUp = storage.givenUpIn(listing);
      int earlierProblems = problems.size();
      purge(givenUp);
      resumed = givenUp.size() > problems.size() - earlierProblems;
      // Deleting takes long, so each batch starts from a new listing.
      for (listing = givenUp.isEmpty() ? listing : storage.list();
          removeSome(listing);
          listing = storage.list()) {
        operator.pause(AFTER_A_COMMAND);
      }
    } catch (IOException | UncheckedIOException e) {
      problems.add(requireNonNullElse(e.getMessage(), e.toString()));
    }
    operator.holdNewRuns(unsettled);
    return new Report(removed, resumed, problems.stream().findFirst().orElse(null), unsettled);
  }

  private WorkDirListing recover() throws IOException, InterruptedException {
    Instant start = Instant.now();
    WorkDirListing listing = storage.list();
    List<String> aside = storage.setAsideIn(listing);
    if (!aside.isEmpty()) {
      Set<String> taken =
          listing.entries().stream().map(WorkDirListing.Entry::path).collect(toSet());
      note(storage.giveUp(aside.stream().filter(taken::contains).toList()));
      note(storage.restore(aside.stream().filter(path -> !taken.contains(path)).toList()));
      listing = storage.list();
    }
    Optional<Needs> needs = operator.needs(false);
    if (needs.isPresent()) {
      compare(listing, needs.get(), start);
      noteLinks(listing, needs.get().cluster());
    }
    return listing;
  }

  /** This also finds what a person deleted, and what an earlier pass did not live to report. */
  private void compare(WorkDirListing listing, Needs needs, Instant listed) {
    String runs = "runs/" + needs.cluster().getMetadata().getNamespace();
    String workDir = InheritedSettings.from(needs.cluster().getSpec()).workDir();
    Set<String> present = listing.in(runs).map(WorkDirListing.Entry::name).collect(toSet());
    needs
        .runsByDirectory()
        .forEach(
            (name, run) -> {
              RunStatus status = run.statusOrNew();
              if (listing.listed().contains(runs)
                  && run.getSpec().cluster().equals(needs.cluster().getMetadata().getName())
                  && status
                      .finishedAt()
                      .filter(end -> end.plusSeconds(1).isBefore(listed))
                      .isPresent()
                  && status.jobs().stream()
                      .anyMatch(
                          job ->
                              job.id() != null
                                  && job.directory().startsWith(workDir + "/" + runs + "/"))) {
                operator.found(run, present.contains(name));
              }
            });
  }

  /** False once nothing is left to consider. */
  private boolean removeSome(WorkDirListing listing) throws IOException, InterruptedException {
    List<Item> batch =
        due(listing, false)
            .filter(item -> !considered.contains(item.id()))
            .limit(Survey.BATCH)
            .toList();
    if (batch.isEmpty()) {
      return false;
    }
    batch.forEach(item -> considered.add(item.id()));
    Optional<Needs> needs = operator.needs(false);
    List<Item> chosen =
        survey.inspect(batch).stream()
            .filter(item -> needs.filter(known -> known.isDue(item, Instant.now())).isPresent())
            .toList();
    // Nothing is touched on the word of a cache that may have been cut off for long.
    chosen = stillDue(chosen, listing, removed.isEmpty());
    if (chosen.isEmpty()) {
      return true;
    }
    operator.holdNewRuns(true);
    unsettled = true;
    List<String> givenUp = takeAway(stillDue(chosen, listing, false), listing);
    unsettled = false;
    operator.holdNewRuns(false);
    purge(givenUp);
    return true;
  }

  /**
   * Asks once more when the files are out of sight, so that a run created until then keeps them.
   */
  private List<String> takeAway(List<Item> items, WorkDirListing listing)
      throws IOException, InterruptedException {
    Set<String> aside =
        new LinkedHashSet<>(
            note(storage.setAside(items.stream().map(item -> item.paths().get(0)).toList())));
    List<Item> moved = items.stream().filter(item -> aside.contains(item.paths().get(0))).toList();
    aside.addAll(
        note(
            storage.setAside(
                moved.stream().flatMap(item -> item.paths().stream().skip(1)).toList())));
    List<Item> unneeded = List.of();
    try {
      unneeded = stillDue(moved, listing, true);
    } finally {
      Set<String> going = unneeded.stream().flatMap(item -> item.paths().stream()).collect(toSet());
      note(storage.restore(aside.stream().filter(path -> !going.contains(path)).toList()));
      aside.retainAll(going);
    }
    Set<String> givenUp = note(storage.giveUp(aside));
    Optional<Needs> needs = operator.needs(false);
    for (Item item : unneeded) {
      if (givenUp.contains(item.paths().get(0))) {
        removed.add(item);
        needs
            .filter(any -> item.hasRunDirectory())
            .flatMap(known -> known.runIn(item.name()))
            .ifPresent(run -> operator.found(run, false));
      }
    }
    return List.copyOf(givenUp);
  }

  private List<Item> stillDue(List<Item> items, WorkDirListing listing, boolean fresh) {
    if (items.isEmpty()) {
      return items;
    }
    Set<String> due = due(listing, fresh).map(Item::id).collect(toSet());
    return items.stream().filter(item -> due.contains(item.id())).toList();
  }

  private Stream<Item> due(WorkDirListing listing, boolean fresh) {
    return operator.needs(fresh).stream()
        .flatMap(
            needs ->
                Items.in(listing, needs, Instant.now()).stream()
                    .filter(item -> needs.isDue(item, Instant.now())));
  }

  /** What cannot be deleted stays under its hidden name, and does not keep the rest. */
  private void purge(List<String> paths) throws IOException, InterruptedException {
    for (String path : paths) {
      try {
        Storage.Purged purged;
        do {
          purged = storage.purge(path, FILES_AT_ONCE);
          operator.pause(AFTER_A_COMMAND.plus(AFTER_A_FILE.multipliedBy(purged.files())));
        } while (purged.more());
      } catch (WorkDirException e) {
        problems.add(storage.nameOnceGivenUp(path) + " could not be deleted: " + e.getMessage());
      }
    }
  }

  /** A person who prunes is told by the plugin, and may not care. */
  private void noteLinks(WorkDirListing listing, SlurmCluster cluster) {
    Ages ages = Ages.of(cluster.getSpec().retention());
    listing.links().stream()
        .filter(
            link ->
                link.equals("images")
                    ? ages.images() != null
                    : link.startsWith("runs") && ages.runs() != null)
        .filter(link -> PruneRequest.pendingOn(cluster).isEmpty())
        .forEach(link -> problems.add(link + " is a link, so nothing in it is removed"));
  }

  private Set<String> note(Storage.Renamed renamed) {
    Optional.ofNullable(renamed.problem()).ifPresent(problems::add);
    return renamed.paths();
  }
}
