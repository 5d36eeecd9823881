package dev.trtllm.operator.channel;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.SlurmClusterStatus.Channel;
import dev.trtllm.operator.api.TrtllmBuild;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The channels of one SlurmCluster, as they should be now.
 *
 * @param recheck when one of them will move although nothing else happens
 */
public record Channels(List<Channel> all, @Nullable Instant recheck) {
  /** By creation, which for a branch is the order of its commits. */
  private static final Comparator<TrtllmBuild> AGE =
      Comparator.comparing(TrtllmBuild::created)
          .thenComparing(build -> build.statusOrNew().finishedAt().orElse(Instant.MAX))
          .thenComparing(build -> build.getMetadata().getName());

  /**
   * A channel moves to a newer build, or to any if it has lost its own.
   *
   * @param builds those of the cluster that have a channel label
   * @param delay how long a build must have been good, in case more tests are on their way
   */
  public static Channels of(
      SlurmClusterStatus before,
      List<TrtllmBuild> builds,
      RunGraph graph,
      Duration delay,
      Instant now) {
    List<Channel> all = new ArrayList<>();
    List<Instant> moves = new ArrayList<>();
    Map<String, List<TrtllmBuild>> byName =
        builds.stream()
            .collect(
                groupingBy(
                    build -> build.channel().orElseThrow(), TreeMap::new, Collectors.toList()));
    byName.forEach(
        (name, labelled) -> {
          Optional<Channel> old = before.channel(name);
          Optional<TrtllmBuild> current = old.flatMap(channel -> buildOf(channel, graph));
          List<Candidate> candidates =
              labelled.stream()
                  .filter(build -> current.isEmpty() || AGE.compare(build, current.get()) >= 0)
                  .sorted(AGE.reversed())
                  .map(build -> Candidate.of(build, graph))
                  .toList();
          Optional<TrtllmBuild> chosen = current;
          for (Candidate good :
              candidates.stream().filter(each -> each.state() == Candidate.State.GOOD).toList()) {
            // The second makes up for what the times of conditions leave out.
            Instant due = good.lastEnd().plus(delay).plusSeconds(1);
            if (!due.isAfter(now)) {
              chosen = Optional.of(good.build());
              break;
            }
            moves.add(due);
          }
          all.add(
              channel(
                  name,
                  chosen,
                  message(candidates, chosen),
                  old.filter(channel -> channel.build() == null)
                      .map(Channel::updateTime)
                      .orElse(now)));
        });
    return new Channels(all, moves.stream().min(Comparator.naturalOrder()).orElse(null));
  }

  /** The build that a status names, if it is still that build and still offers its wheel. */
  public static Optional<TrtllmBuild> buildOf(Channel channel, RunGraph graph) {
    return Optional.ofNullable(channel.build())
        .flatMap(name -> graph.find(new RunName(RunKind.TRTLLM_BUILD, name)))
        .map(TrtllmBuild.class::cast)
        .filter(build -> build.channel().equals(Optional.of(channel.name())))
        .filter(build -> Candidate.faultOf(build, build.statusOrNew()).isEmpty())
        .filter(
            build ->
                build
                    .statusOrNew()
                    .wheel()
                    .filter(wheel -> wheel.sha256().equals(channel.sha256()))
                    .isPresent());
  }

  /** Whether a build is its channel's, or may yet be without anyone's help. */
  public static boolean needs(TrtllmBuild build, SlurmClusterStatus cluster, RunGraph graph) {
    Optional<TrtllmBuild> current =
        build.channel().flatMap(cluster::channel).flatMap(channel -> buildOf(channel, graph));
    int order = current.map(other -> AGE.compare(build, other)).orElse(1);
    return build.channel().isPresent()
        && (order == 0 || (order > 0 && Candidate.of(build, graph).state() != Candidate.State.BAD));
  }

  /** Such as "nightly=nightly-x7k2p,rc=rc-2". */
  public @Nullable String summary() {
    return all.isEmpty()
        ? null
        : all.stream()
            .map(channel -> channel.name() + "=" + requireNonNullElse(channel.build(), "<none>"))
            .collect(joining(","));
  }

  private static Channel channel(
      String name, Optional<TrtllmBuild> build, @Nullable String message, Instant emptySince) {
    Optional<RunStatus> status = build.map(Run::statusOrNew);
    return new Channel(
        name,
        build.map(each -> each.getMetadata().getName()).orElse(null),
        status.map(RunStatus::result).map(RunStatus.Result::commit).orElse(null),
        status.flatMap(RunStatus::wheel).map(RunStatus.Wheel::sha256).orElse(null),
        null,
        status.flatMap(RunStatus::finishedAt).orElse(emptySince.truncatedTo(ChronoUnit.SECONDS)),
        message);
  }

  private static @Nullable String message(
      List<Candidate> newestFirst, Optional<TrtllmBuild> chosen) {
    if (newestFirst.isEmpty()) {
      return null;
    }
    Candidate newest = newestFirst.get(0);
    String name = newest.build().getMetadata().getName();
    if (chosen.filter(build -> build.getMetadata().getName().equals(name)).isPresent()) {
      return newest.state() == Candidate.State.BAD
          ? "Since %s became the channel's build, %s. To withdraw it, remove its channel label."
              .formatted(name, newest.why())
          : null;
    }
    if (newest.state() == Candidate.State.GOOD) {
      return "The newest build, %s, is good. The channel takes it in a moment, unless it gets further tests."
          .formatted(name);
    }
    boolean canRetry =
        newest.state() == Candidate.State.BAD
            && newest.why().startsWith("its test")
            && !newest.unpassed().isEmpty();
    return "The channel has not taken the newest build, %s, because %s.%s"
        .formatted(
            name,
            newest.why(),
            canRetry ? " To try that test again, create it anew under the same name." : "");
  }
}
