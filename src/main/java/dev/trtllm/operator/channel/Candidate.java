package dev.trtllm.operator.channel;

import static java.util.stream.Collectors.toSet;

import dev.trtllm.operator.api.After;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.TrtllmBuild;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a build stands for its channel. Its <i>tests</i> are the runs that need it to succeed,
 * however far down {@code after}.
 *
 * @param why what keeps it from being good, as the end of a sentence
 * @param unpassed what the build's status must record, so that no deletion hides a test
 * @param lastEnd when the last of the build and its tests finished
 */
public record Candidate(
    TrtllmBuild build, State state, String why, List<RunStatus.Test> unpassed, Instant lastEnd) {
  /** Those that failed come first, so a test that is left out is still there to be seen. */
  private static final int MOST_RECORDED = 100;

  /** A bad build can still become good, if its test is created again and passes. */
  public enum State {
    GOOD,
    WAITING,
    BAD
  }

  /** A test that has not passed, and how it ended, if it has. */
  private record Unpassed(RunStatus.Test test, @Nullable String end) {}

  public static Candidate of(TrtllmBuild build, RunGraph graph) {
    return of(build, build.statusOrNew(), graph);
  }

  /** With a status that is about to be stored. */
  public static Candidate of(TrtllmBuild build, RunStatus status, RunGraph graph) {
    List<Run<?>> tests = new ArrayList<>();
    List<Run<?>> earlier = new ArrayList<>();
    collect(build, status, graph, tests, earlier);
    List<Unpassed> unpassed = unpassed(build, tests);
    Instant lastEnd =
        Stream.concat(Stream.of(status), tests.stream().map(Run::statusOrNew))
            .flatMap(each -> each.finishedAt().stream())
            .max(Comparator.naturalOrder())
            .orElse(Instant.EPOCH);
    Optional<String> fault =
        faultOf(build, status)
            .or(
                () ->
                    unpassed.stream()
                        .filter(test -> test.end() != null)
                        .findFirst()
                        .map(test -> "its test " + test.test().run() + " " + test.end()))
            .or(
                () ->
                    earlier.stream()
                        .filter(any -> status.hasFinished())
                        .findFirst()
                        .map(
                            test ->
                                "its test "
                                    + test.runName()
                                    + " ran before it, and must be created again or deleted"));
    Optional<String> wait =
        status.hasFinished()
            ? unpassed.stream()
                .findFirst()
                .map(test -> "its test " + test.test().run() + " has not finished")
            : Optional.of("it has not finished");
    return new Candidate(
        build,
        fault.isPresent() ? State.BAD : wait.isPresent() ? State.WAITING : State.GOOD,
        fault.or(() -> wait).orElse(""),
        unpassed.stream().limit(MOST_RECORDED).map(Unpassed::test).toList(),
        lastEnd);
  }

  /** Why the build has no wheel to offer, whatever its tests say. */
  static Optional<String> faultOf(TrtllmBuild build, RunStatus status) {
    if (build.isMarkedForDeletion()) {
      return Optional.of("it is being deleted");
    }
    if (!status.hasFinished()) {
      return Optional.empty();
    }
    return status.phase() != Phase.SUCCEEDED
        ? Optional.of("it ended as " + status.phase())
        : status.wheel().isEmpty()
            ? Optional.of("it made no wheel")
            : Optional.ofNullable(status.filesRemovedTime()).map(time -> "its files were removed");
  }

  /** Goes on from the tests on record too, since the run between may have been deleted. */
  private static void collect(
      TrtllmBuild build,
      RunStatus status,
      RunGraph graph,
      List<Run<?>> tests,
      List<Run<?>> earlier) {
    Set<RunName> seen = new HashSet<>(Set.of(build.runName()));
    Deque<Run<?>> open = new ArrayDeque<>(needing(build.runName(), graph));
    for (RunStatus.Test test : build.statusOrNew().unpassedTests()) {
      Stream.of(RunKind.values())
          .flatMap(
              kind -> graph.find(new RunName(kind, test.run().replaceFirst(".* ", ""))).stream())
          .filter(run -> run.getMetadata().getUid().equals(test.uid()))
          .forEach(open::add);
    }
    while (!open.isEmpty()) {
      Run<?> run = open.remove();
      if (!seen.add(run.runName())) {
        continue;
      }
      if (ranBefore(run, status)) {
        earlier.add(run);
      } else {
        tests.add(run);
        open.addAll(needing(run.runName(), graph));
      }
    }
    earlier.sort(Comparator.comparing(run -> run.runName().toString()));
  }

  /** A run that also waits for a failure is an alarm, which is skipped when all is well. */
  private static List<Run<?>> needing(RunName parent, RunGraph graph) {
    return graph.after(parent).stream()
        .filter(
            run ->
                run.getSpec().after().stream()
                    .noneMatch(edge -> edge.condition() == After.When.FAILED))
        .filter(
            run ->
                run.getSpec().after().stream()
                    .anyMatch(
                        edge ->
                            edge.parent().equals(parent)
                                && (edge.condition() == After.When.SUCCEEDED
                                    || edge.condition() == After.When.SAME_INDEX)))
        .toList();
  }

  /**
   * Whether a run came after an earlier build of the same name, and so says nothing of this one.
   */
  private static boolean ranBefore(Run<?> test, RunStatus build) {
    RunStatus own = test.statusOrNew();
    if (own.jobs().isEmpty()) {
      return false;
    }
    if (build.phase() != Phase.SUCCEEDED) {
      return true;
    }
    JobStatus first = own.jobs().get(0);
    Instant submitted = first.submitTime();
    // Slurm's times survive a restore from a backup, but only one cluster's can be compared.
    return build
        .lastJob()
        .filter(job -> job.cluster().equals(first.cluster()))
        .map(JobStatus::startTime)
        .map(start -> submitted != null && submitted.isBefore(start))
        .orElseGet(
            () ->
                own.finishedAt()
                    .orElse(Instant.MAX)
                    .isBefore(build.finishedAt().orElse(Instant.MIN)));
  }

  /** A test that is created again under its name takes the place of the deleted one. */
  private static List<Unpassed> unpassed(TrtllmBuild build, List<Run<?>> tests) {
    Set<String> names = tests.stream().map(test -> test.runName().toString()).collect(toSet());
    return Stream.concat(
            build.statusOrNew().unpassedTests().stream()
                .filter(test -> !names.contains(test.run()))
                .map(test -> new Unpassed(test, "was deleted without having passed")),
            tests.stream()
                .filter(test -> test.statusOrNew().phase() != Phase.SUCCEEDED)
                .map(
                    test ->
                        new Unpassed(
                            new RunStatus.Test(
                                test.runName().toString(), test.getMetadata().getUid()),
                            test.statusOrNew().hasFinished()
                                ? "ended as " + test.statusOrNew().phase()
                                : null)))
        .sorted(
            Comparator.comparing((Unpassed test) -> test.end() == null)
                .thenComparing(test -> test.test().run()))
        .toList();
  }
}
