package dev.trtllm.operator.retention;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import dev.trtllm.operator.api.BuildOptions;
import dev.trtllm.operator.api.ContainerOptions;
import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.SlurmJobSpec;
import dev.trtllm.operator.api.StepName;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.attempt.WorkDirListing;
import dev.trtllm.operator.channel.Channels;
import dev.trtllm.operator.channel.RunGraph;
import dev.trtllm.operator.container.ImageReference;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.RunIdentity;
import dev.trtllm.operator.step.ImageResolver;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What resources need of one workDir. Runs' directories, images and requirements all have a digest
 * in their names, so a resource needs whatever digests it mentions, in a script or in its status. A
 * run that has yet to choose needs all that it could choose from.
 */
public final class Needs {
  private static final Pattern DIGEST = Pattern.compile("(?<![0-9a-f])[0-9a-f]{12,64}+");

  /** For a revision that is not a commit, so many of the latest wheels could be the one. */
  private static final int LATEST_WHEELS = 10;

  /** A backup is restored one resource at a time, and the SlurmCluster may come first. */
  private static final Duration RESTORING = Duration.ofDays(1);

  private final SlurmCluster cluster;
  private final Optional<PruneRequest> request;
  private final List<Ages> agesOfAll;
  private final Set<String> ancestors = new HashSet<>();
  private final String workDir;
  private final Map<String, Run<?>> runsByDirectory = new HashMap<>();
  private final Map<String, String> digests = new HashMap<>();
  private final List<Reuser> reusers = new ArrayList<>();
  private @Nullable String anyImage;
  private @Nullable String anyRequirements;

  /** A build that may yet take a wheel, or the binaries of the donors in a directory. */
  private record Reuser(String why, @Nullable String revision, @Nullable String donors) {}

  /** Others that share the workDir count too, as far as they are among these resources. */
  public Needs(SlurmCluster cluster, List<SlurmCluster> clusters, List<Run<?>> runs) {
    this.cluster = cluster;
    this.request = PruneRequest.pendingOn(cluster);
    this.workDir = InheritedSettings.from(cluster.getSpec()).workDir();
    this.agesOfAll =
        clusters.stream()
            .filter(
                each ->
                    each.getMetadata().getNamespace().equals(cluster.getMetadata().getNamespace())
                        && InheritedSettings.from(each.getSpec()).workDir().equals(workDir))
            .map(each -> Ages.of(each.getSpec().retention()))
            .toList();
    Map<List<String>, SlurmCluster> byName =
        clusters.stream()
            .collect(
                toMap(
                    each ->
                        List.of(each.getMetadata().getNamespace(), each.getMetadata().getName()),
                    each -> each));
    Map<String, List<Run<?>>> byNamespace =
        runs.stream().collect(groupingBy(run -> run.getMetadata().getNamespace()));
    byNamespace.forEach(
        (namespace, ofNamespace) -> {
          RunGraph graph = RunGraph.of(ofNamespace);
          ofNamespace.forEach(
              run -> add(run, byName.get(List.of(namespace, run.getSpec().cluster())), graph));
        });
    clusters.forEach(
        each ->
            mention(each.getSpec(), "SlurmCluster " + each.getMetadata().getName() + " names it"));
  }

  public SlurmCluster cluster() {
    return cluster;
  }

  /**
   * Whether a person has asked for the item to go, or its time is up. What has no resource could be
   * that of any SlurmCluster of this namespace and workDir, or of a run that has yet to be
   * restored.
   */
  public boolean isDue(Item item, Instant now) {
    if (request.filter(asked -> asked.isDue(item, now)).isPresent()) {
      return true;
    }
    return item.run() != null
        ? Ages.of(cluster.getSpec().retention()).isDue(item, now)
        : agesOfAll.stream().allMatch(ages -> ages.isDue(item, now))
            && (!item.predatesCluster() || clusterCreated().plus(RESTORING).isBefore(now));
  }

  Instant clusterCreated() {
    return Instant.parse(cluster.getMetadata().getCreationTimestamp());
  }

  /** The run of this namespace whose directory has that name. */
  public Optional<Run<?>> runIn(String directory) {
    return Optional.ofNullable(runsByDirectory.get(directory));
  }

  public Map<String, Run<?>> runsByDirectory() {
    return runsByDirectory;
  }

  Optional<String> ofName(String name) {
    List<MatchResult> all = DIGEST.matcher(name).results().toList();
    return all.isEmpty()
        ? Optional.empty()
        : Optional.ofNullable(digests.get(all.get(all.size() - 1).group()));
  }

  Optional<String> ofImage(String name) {
    return ofName(name).or(() -> Optional.ofNullable(anyImage));
  }

  Optional<String> ofRequirements(String name) {
    return ofName(name).or(() -> Optional.ofNullable(anyRequirements));
  }

  /** {@code rank} counts the entries of the wheel index that are newer. */
  Optional<String> ofOffer(WorkDirListing.Offer offer, int rank) {
    return reusers.stream()
        .filter(
            reuser ->
                offer.isDonor()
                    ? reuser.donors() != null
                        && (workDir + "/" + offer.path()).startsWith(reuser.donors())
                    : reuser.revision() != null
                        && (rank < LATEST_WHEELS || offer.commit().startsWith(reuser.revision())))
        .map(Reuser::why)
        .findFirst();
  }

  private void add(Run<?> run, @Nullable SlurmCluster site, RunGraph graph) {
    RunStatus status = run.statusOrNew();
    RunIdentity identity = RunIdentity.of(run);
    boolean local = identity.namespace().equals(cluster.getMetadata().getNamespace());
    String name = run.runName() + (local ? "" : " in " + identity.namespace());
    if (local) {
      runsByDirectory.put(identity.directory(workDir).replaceFirst(".*/", ""), run);
    }
    if (!status.hasFinished()) {
      String why = name + " has not finished, and needs it";
      mention(run.getSpec(), why);
      mention(status, why);
      for (Run<?> parent :
          graph.lineage(run, known -> ancestors.add(known.getMetadata().getUid()))) {
        digests.putIfAbsent(RunIdentity.of(parent).id(), why);
        mentionImage(parent.statusOrNew(), why);
      }
      digests.put(identity.id(), "it has not finished");
      Optional.ofNullable(status.inherited())
          .or(() -> Optional.ofNullable(site).map(own -> InheritedSettings.from(own.getSpec())))
          .filter(settings -> settings.workDir().equals(workDir))
          .ifPresent(settings -> addChoices(run, settings, name));
    } else if (run.hasKeepLabel()) {
      keep(identity, status, "it has the keep label", name + " has the keep label");
    } else if (run instanceof TrtllmBuild build
        && Channels.needs(
            build, site == null ? SlurmClusterStatus.NEW : site.statusOrNew(), graph)) {
      String channel = "channel " + build.channel().orElseThrow() + " needs it";
      keep(identity, status, channel, channel);
    }
  }

  /** With its image, in which later jobs would run its wheel. */
  private void keep(RunIdentity run, RunStatus status, String why, String whyItsImage) {
    digests.put(run.id(), why);
    mentionImage(status, whyItsImage);
  }

  private void mentionImage(RunStatus status, String why) {
    if (status.result() != null) {
      mention(status.result().image(), why);
      status
          .lastJob()
          .ifPresent(
              job ->
                  mention(
                      Input.DOCKER_IMAGE.find(job).orElse(job.outputs().get("dockerImage")), why));
    }
  }

  private void addChoices(Run<?> run, InheritedSettings settings, String name) {
    Optional<JobStatus> last = run.statusOrNew().lastJob();
    int reached =
        last.flatMap(job -> StepName.named(job.step()))
            .map(step -> List.of(StepName.values()).indexOf(step))
            .orElse(-1);
    Predicate<StepName> isBefore = step -> reached < List.of(StepName.values()).indexOf(step);
    if (run.getSpec() instanceof SlurmJobSpec job && job.container() != null) {
      addImage(job.container().over(settings.container()).image(), name);
    }
    if (!(run.getSpec() instanceof TrtllmBuildSpec build)) {
      return;
    }
    ContainerOptions container =
        requireNonNullElse(build.container(), ContainerOptions.NONE).over(settings.container());
    addImage(container.image(), name);
    if (container.image() == null
        && container.runtime() != ContainerOptions.RuntimeName.NONE
        && isBefore.test(StepName.IMPORT)) {
      anyImage = name + " has yet to choose its image";
    }
    if (build.install() != null || Boolean.TRUE.equals(settings.offline())) {
      anyRequirements = name + " has yet to install its wheel";
    }
    TrtllmBuildSpec.Git git = build.source().git();
    BuildOptions options =
        requireNonNullElse(build.build(), BuildOptions.NONE).over(settings.build());
    if (git != null && isBefore.test(StepName.PREPARE)) {
      reusers.add(
          new Reuser(
              name + " may reuse its wheel",
              Boolean.TRUE.equals(options.reuse()) && isBefore.test(StepName.REUSE)
                  ? last.map(job -> job.outputs().get("commit"))
                      .orElse(requireNonNullElse(git.revision(), "HEAD"))
                  : null,
              Boolean.TRUE.equals(options.reuseBinaries())
                  ? last.flatMap(Input.DONORS::find).orElse(workDir)
                  : null));
    }
  }

  private void addImage(@Nullable String image, String name) {
    Optional.ofNullable(image)
        .flatMap(ImageReference::parse)
        .ifPresent(
            reference ->
                digests.putIfAbsent(
                    ImageResolver.digest(reference), name + " has not finished, and needs it"));
  }

  private void mention(@Nullable Object part, String why) {
    DIGEST
        .matcher(String.valueOf(part))
        .results()
        .forEach(digest -> digests.putIfAbsent(digest.group(), why));
  }
}
