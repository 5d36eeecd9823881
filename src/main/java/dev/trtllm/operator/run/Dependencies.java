package dev.trtllm.operator.run;

import dev.trtllm.operator.api.After;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.RunSpec;
import dev.trtllm.operator.api.RunStatus;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Resolves {@code after}. Slurm's own dependencies would not do: they bind to one attempt, and
 * 22.05 takes a purged job for a success.
 */
public final class Dependencies {
  private enum Edge {
    MET,
    OPEN,
    BROKEN
  }

  private Dependencies() {}

  /** Returns if every edge is met. */
  static void check(RunSpec spec, Facts facts) throws PlanStopped {
    List<String> awaited = new ArrayList<>();
    for (After after : spec.after()) {
      Optional<Facts.Peer> parent = facts.runs().apply(after.parent());
      Edge edge = parent.isEmpty() ? Edge.OPEN : edge(after.condition(), spec, parent.get());
      if (edge == Edge.BROKEN) {
        throw PlanStopped.at(
            new StatusSummary(
                Phase.SKIPPED,
                "DependencyNotMet",
                "Skipped, because it was to run once %s %s, and that ended as %s."
                    .formatted(
                        after.parent(), awaits(after.condition()), parent.get().status().phase()),
                false));
      }
      if (edge == Edge.OPEN) {
        awaited.add(
            after.parent() + (parent.isEmpty() ? " exists and " : " ") + awaits(after.condition()));
      }
    }
    if (awaited.isEmpty()) {
      return;
    }
    List<RunName> cycle = cycle(facts.run().name(), spec, facts.runs());
    throw PlanStopped.at(
        cycle.isEmpty()
            ? StatusSummary.waiting(
                "WaitingForDependency", "Waiting until " + String.join(", and ", awaited) + ".")
            : StatusSummary.stuck(
                "DependencyCycle",
                "These runs wait for each other: "
                    + cycle.stream().map(RunName::name).collect(Collectors.joining(" -> "))
                    + ". Delete one, and apply it again without that edge."));
  }

  /** The Slurm job that a SameIndex edge can bind to: one that no retry will replace. */
  public static Optional<JobStatus> bindableJob(RunSpec child, Facts.Peer parent) {
    return parent
        .status()
        .currentJob()
        .filter(
            job ->
                job.tasks() != null
                    && JobRecords.retries(job) == 0
                    && parent.spec().retriesAllowed() == 0
                    && parent.spec().cluster().equals(child.cluster()))
        .filter(job -> job.id() != null);
  }

  private static Edge edge(After.When when, RunSpec child, Facts.Peer parent) {
    RunStatus status = parent.status();
    boolean met =
        switch (when) {
          case SUCCEEDED -> status.phase() == Phase.SUCCEEDED;
          case FAILED -> status.phase() == Phase.FAILED;
          case FINISHED -> status.hasFinished();
          case STARTED -> status.startTime() != null || status.phase() == Phase.SUCCEEDED;
          case SAME_INDEX ->
              status.phase() == Phase.SUCCEEDED
                  || bindableJob(child, parent).isPresent()
                  || (status.phase() == Phase.FAILED
                      && status
                          .lastJob()
                          .map(TaskTally::overall)
                          .filter(tasks -> tasks.succeeded() > 0)
                          .isPresent());
        };
    return met ? Edge.MET : status.hasFinished() ? Edge.BROKEN : Edge.OPEN;
  }

  private static String awaits(After.When when) {
    return switch (when) {
      case SUCCEEDED -> "has succeeded";
      case FAILED -> "has failed";
      case FINISHED -> "has finished";
      case STARTED -> "has started";
      case SAME_INDEX -> "has tasks to follow";
    };
  }

  /** A way from this run back to itself through runs that still wait; empty if there is none. */
  private static List<RunName> cycle(
      RunName self, RunSpec spec, Function<RunName, Optional<Facts.Peer>> runs) {
    Map<RunName, RunName> reachedFrom = new HashMap<>();
    Deque<RunName> open = new ArrayDeque<>(List.of(self));
    while (!open.isEmpty() && !reachedFrom.containsKey(self)) {
      RunName run = open.remove();
      List<After> edges =
          run.equals(self)
              ? spec.after()
              : runs.apply(run)
                  .filter(peer -> !peer.status().hasFinished() && peer.status().jobs().isEmpty())
                  .map(peer -> peer.spec().after())
                  .orElse(List.of());
      edges.stream()
          .map(After::parent)
          .filter(parent -> reachedFrom.putIfAbsent(parent, run) == null)
          .forEach(open::add);
    }
    Deque<RunName> way = new ArrayDeque<>();
    for (RunName run = reachedFrom.get(self);
        run != null;
        run = run.equals(self) ? null : reachedFrom.get(run)) {
      way.addFirst(run);
    }
    return way.isEmpty() ? List.of() : Stream.concat(way.stream(), Stream.of(self)).toList();
  }
}
