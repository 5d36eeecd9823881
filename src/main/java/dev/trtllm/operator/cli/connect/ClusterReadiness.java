package dev.trtllm.operator.cli.connect;

import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.cli.core.Backoff;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Problem;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Waits for what the operator says of a SlurmCluster. */
record ClusterReadiness(Duration patience) {
  /** The Ready condition, once the operator has judged the spec as it now is. */
  static Optional<Condition> of(SlurmCluster cluster) {
    return Optional.ofNullable(cluster.getStatus())
        .filter(
            status ->
                Objects.equals(status.observedGeneration(), cluster.getMetadata().getGeneration()))
        .flatMap(status -> Condition.find(status.conditions(), SlurmClusterStatus.READY));
  }

  /** The same, once that is True or False. */
  static Optional<Condition> verdictOn(SlurmCluster cluster) {
    return of(cluster).filter(ready -> !ready.status().equals(Condition.UNKNOWN));
  }

  /** The cluster once {@code answered}, or as it is when patience ends. */
  SlurmCluster await(Supplier<SlurmCluster> look, Predicate<SlurmCluster> answered)
      throws InterruptedException {
    Instant deadline = Instant.now().plus(patience);
    Backoff backoff = new Backoff(Duration.ofSeconds(1));
    SlurmCluster cluster = look.get();
    while (!answered.test(cluster) && Instant.now().isBefore(deadline)) {
      backoff.pause();
      cluster = look.get();
    }
    return cluster;
  }

  /**
   * The cluster once it is Ready or waits for a person. A new key leaves the generation as it was,
   * so any other refusal from before it is no answer yet.
   */
  SlurmCluster awaitLogin(Supplier<SlurmCluster> look, @Nullable SlurmCluster before)
      throws InterruptedException {
    String stale =
        Optional.ofNullable(before)
            .flatMap(ClusterReadiness::of)
            .map(Condition::message)
            .orElse("");
    SlurmCluster cluster =
        await(
            look,
            seen ->
                verdictOn(seen)
                    .filter(
                        ready ->
                            ready.holds()
                                || OperatorLogin.isNeeded(ready)
                                || !stale.equals(ready.message()))
                    .isPresent());
    String name = cluster.getMetadata().getName();
    Condition ready =
        verdictOn(cluster)
            .orElseThrow(
                () ->
                    new Problem(
                        Exit.FAILED,
                        "SlurmCluster %s is stored, but the operator has not answered in %d s. Run `kubectl trtllm doctor`."
                            .formatted(name, patience.toSeconds())));
    if (!ready.holds() && !OperatorLogin.isNeeded(ready)) {
      throw new Problem(
          Exit.FAILED,
          "SlurmCluster %s is stored, but not ready (%s): %s"
              .formatted(name, ready.reason(), ready.message()));
    }
    return cluster;
  }
}
