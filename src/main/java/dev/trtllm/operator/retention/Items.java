package dev.trtllm.operator.retention;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.attempt.WorkDirListing;
import dev.trtllm.operator.attempt.WorkDirListing.Entry;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.step.ImageResolver;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds what the operator made for one namespace in a listing. All else there is left alone. */
public final class Items {
  private static final Pattern RUN = Pattern.compile("[a-z0-9][a-z0-9.-]*-[0-9a-f]{12}");
  private static final Pattern IMAGE =
      Pattern.compile("\\w[\\w.-]*-\\w+-[0-9a-f]{12}\\.(sqsh|sif)|docker-[0-9a-f]{64}\\.tar");
  private static final Pattern REQUIREMENTS = Pattern.compile("[0-9a-f]{32}");

  private final WorkDirListing listing;
  private final Needs needs;
  private final Instant now;
  private final String namespace;
  private final Map<String, Entry> entries = new HashMap<>();

  private Items(WorkDirListing listing, Needs needs, Instant now) {
    this.listing = listing;
    this.needs = needs;
    this.now = now;
    this.namespace = needs.cluster().getMetadata().getNamespace();
    listing.entries().forEach(entry -> entries.put(entry.path(), entry));
  }

  /** Oldest first. */
  public static List<Item> in(WorkDirListing listing, Needs needs, Instant now) {
    Items items = new Items(listing, needs, now);
    return Stream.of(items.runs(), items.images(), items.requirements())
        .flatMap(some -> some)
        .sorted(Comparator.comparing(Item::lastUsed).thenComparing(Item::name))
        .toList();
  }

  private Stream<Item> runs() {
    if (listing.links().stream().anyMatch(link -> link.startsWith("runs"))) {
      return Stream.empty();
    }
    Map<String, List<WorkDirListing.Offer>> offers =
        listing.offers().stream()
            .filter(offer -> entries.containsKey(offer.path()))
            .collect(
                groupingBy(
                    offer ->
                        offer
                            .wheel()
                            .replaceFirst(".*/(runs/[^/]+/[^/]+)/[^/]+/dist/[^/]+\\z", "$1")));
    Map<String, Integer> index = new HashMap<>();
    listing
        .in("wheels")
        .sorted(Comparator.comparing(Entry::modified).reversed())
        .forEachOrdered(entry -> index.put(entry.path(), index.size()));
    return Stream.concat(
            listing.in("runs/" + namespace),
            listing.in("installs/packages/" + namespace).filter(this::isInstallation))
        .filter(entry -> entry.own() && entry.type() == 'd' && RUN.matcher(entry.name()).matches())
        .collect(groupingBy(Entry::name))
        .values()
        .stream()
        .map(
            directories ->
                run(directories, offers.getOrDefault(directories.get(0).path(), List.of()), index));
  }

  private boolean isInstallation(Entry entry) {
    return entries.containsKey(entry.path() + "/requirements");
  }

  private Item run(
      List<Entry> directories, List<WorkDirListing.Offer> offers, Map<String, Integer> index) {
    String name = directories.get(0).name();
    Optional<Run<?>> resource = needs.runIn(name);
    Instant end =
        resource.isPresent()
            ? resource.get().statusOrNew().finishedAt().orElse(now)
            : latest(directories.stream());
    // A repack touches the donor that it took.
    Instant given =
        latest(
            offers.stream()
                .filter(WorkDirListing.Offer::isDonor)
                .map(offer -> requireNonNull(entries.get(offer.path()))));
    Optional<String> why =
        needs
            .ofName(name)
            .or(
                () ->
                    resource
                        .map(run -> run.getSpec().cluster())
                        .filter(other -> !other.equals(needs.cluster().getMetadata().getName()))
                        .map(other -> "it belongs to SlurmCluster " + other))
            .or(
                () ->
                    offers.stream()
                        .flatMap(
                            offer ->
                                needs.ofOffer(offer, index.getOrDefault(offer.path(), 0)).stream())
                        .findFirst());
    return new Item(
        Item.Kind.RUN,
        name,
        Stream.concat(
                directories.stream().map(Entry::path),
                offers.stream().map(WorkDirListing.Offer::path))
            .toList(),
        Collections.max(List.of(end, given)),
        why.orElse(null),
        predatesCluster(directories.get(0)),
        resource.map(Run::runName).orElse(null));
  }

  /** Namespaces that share a workDir share its images, so the last one to let go removes one. */
  private Stream<Item> images() {
    boolean shared =
        listing
            .in("runs")
            .anyMatch(entry -> entry.type() == 'd' && !entry.name().equals(namespace));
    Map<String, List<Entry>> uses =
        listing.entries().stream()
            .filter(entry -> entry.directory().startsWith("uses/"))
            .collect(groupingBy(Entry::name));
    return listing
        .in("images")
        .filter(
            entry -> entry.own() && entry.type() == 'f' && IMAGE.matcher(entry.name()).matches())
        .flatMap(image -> image(image, uses.getOrDefault(image.name(), List.of()), shared));
  }

  private Stream<Item> image(Entry image, List<Entry> uses, boolean shared) {
    Optional<Entry> own =
        uses.stream().filter(use -> use.directory().equals("uses/" + namespace)).findFirst();
    Optional<String> other =
        uses.stream()
            .map(use -> use.directory().substring("uses/".length()))
            .filter(user -> !user.equals(namespace))
            .findFirst();
    // A use is recorded when a run is planned, which can be days before it ends.
    Instant lastUsed =
        Stream.concat(
                Stream.of(latest(Stream.concat(Stream.of(image), own.stream()))),
                needs.runsByDirectory().values().stream()
                    .map(Run::statusOrNew)
                    .filter(
                        status ->
                            status
                                .lastJob()
                                .map(job -> ImageResolver.startable(Inputs.of(job)))
                                .orElse("")
                                .endsWith("/" + image.path()))
                    .flatMap(status -> status.finishedAt().stream()))
            .max(Comparator.naturalOrder())
            .orElseThrow();
    Optional<String> needed = needs.ofImage(image.name());
    Optional<String> why =
        needed
            .or(() -> other.map(user -> "namespace " + user + " uses it"))
            .or(
                () ->
                    Optional.of("another namespace may use it")
                        .filter(any -> shared && own.isEmpty()));
    return Stream.concat(
        Stream.of(
            new Item(
                Item.Kind.IMAGE,
                image.name(),
                Stream.concat(Stream.of(image), own.stream()).map(Entry::path).toList(),
                lastUsed,
                why.orElse(null),
                predatesCluster(own.orElse(image)),
                null)),
        own
            .filter(any -> other.isPresent())
            .map(
                use ->
                    new Item(
                        Item.Kind.IMAGE_USE,
                        image.name(),
                        List.of(use.path()),
                        lastUsed,
                        needed.orElse(null),
                        predatesCluster(use),
                        null))
            .stream());
  }

  private Stream<Item> requirements() {
    Set<String> linked =
        listing.entries().stream()
            .filter(entry -> entry.type() == 'l' && entry.path().startsWith("installs/"))
            .map(entry -> entry.target().replaceFirst(".*/", ""))
            .collect(toSet());
    // Without the list of installations, none could be seen to need them.
    boolean unknown =
        listing.links().stream().anyMatch(link -> link.startsWith("installs/packages"))
            || listing.in("installs/packages").anyMatch(entry -> entry.type() == 'l');
    boolean installing =
        latest(listing.in("installs/partial")).plus(Duration.ofDays(1)).isAfter(now);
    return listing
        .in("installs/requirements")
        .filter(entry -> entry.own() && REQUIREMENTS.matcher(entry.name()).matches())
        .map(
            entry ->
                new Item(
                    Item.Kind.REQUIREMENTS,
                    entry.name(),
                    Stream.of(entry.path(), entry.path() + ".lock")
                        .filter(entries::containsKey)
                        .toList(),
                    entry.modified(),
                    unknown || linked.contains(entry.name())
                        ? "an installation uses it"
                        : needs
                            .ofRequirements(entry.name())
                            .orElse(installing ? "a job is installing a wheel" : null),
                    false,
                    null));
  }

  /** With a margin, as both times are in whole seconds. */
  private boolean predatesCluster(Entry entry) {
    return entry.changed().plusSeconds(2).isBefore(needs.clusterCreated());
  }

  private static Instant latest(Stream<Entry> some) {
    return some.map(Entry::modified).max(Comparator.naturalOrder()).orElse(Instant.EPOCH);
  }
}
