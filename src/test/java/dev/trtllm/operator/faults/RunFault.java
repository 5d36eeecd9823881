package dev.trtllm.operator.faults;

import dev.trtllm.operator.e2e.Sandbox;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.awaitility.core.ConditionTimeoutException;

/** A fault of one build that lasts until a neighbour has run from start to end beside it. */
record RunFault(Stage stage, Probe victim, Consumer<Probe> start) {
  /** Clusters come back from the same outage some seconds apart. */
  private static final Duration TOLERANCE = Duration.ofSeconds(15);

  void sourceHangs() {
    Path file = Sandbox.write(victim.space().source().resolve("tensorrt_llm/version.py"), "");
    IsolationIT.hang(file);
    start.accept(victim);
    outlast("FileUnreadable", () -> IsolationIT.fix(file));
  }

  void logIsUnreadable() {
    start.accept(victim);
    stage.await(
        "the script's start",
        () -> !victim.starts().isEmpty() && victim.run().status().logPath() != null);
    Path log = Path.of(stage.ask(() -> victim.run().status().logPath()));
    IsolationIT.hang(log);
    outlast("FileUnreadable", () -> IsolationIT.fix(log));
  }

  void sbatchKeepsFailing() {
    Interceptor.Rule refusal =
        victim
            .cluster()
            .commands()
            .always("sbatch", victim.path(), "fail 'sbatch: error: not today'");
    start.accept(victim);
    outlast("SubmitRefused", refusal::close);
  }

  private void outlast(String reason, Runnable fix) {
    try {
      stage.await(reason, () -> reason.equals(victim.run().status().reason()));
      compare(Probe.standIn(victim.cluster()), Probe.standIn(stage.untroubled));
    } finally {
      fix.run();
    }
  }

  /** By the time to a job id, as the rest depends on Slurm's queue. */
  private void compare(Probe neighbour, Probe control) {
    List<Probe> both = List.of(neighbour, control);
    both.forEach(build -> build.space().openGate());
    both.forEach(start);
    Map<Probe, Instant> submitted = new HashMap<>();
    try {
      stage.await(
          "both are submitted",
          () -> {
            Instant now = Instant.now();
            both.stream()
                .filter(build -> build.run().status().jobId() != null)
                .forEach(build -> submitted.putIfAbsent(build, now));
            return submitted.size() == both.size();
          });
      Duration delay = Duration.between(submitted.get(control), submitted.get(neighbour));
      System.out.printf(
          "A neighbour of %s was submitted %d ms after its control%n",
          victim.name(), delay.toMillis());
      stage.await("the neighbour's end", () -> neighbour.run().status().hasFinished());
      if (delay.compareTo(TOLERANCE) > 0) {
        stage.delayedByNeighbour.add(neighbour.name() + " by " + delay);
      }
    } catch (ConditionTimeoutException e) {
      stage.delayedByNeighbour.add(neighbour.name() + ": " + e.getMessage());
    }
  }
}
