package dev.trtllm.operator.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.Sandbox;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.Test;

/** Many builds under random faults. Not part of hack/test: hack/soak runs it. */
class Soak {
  private static final int FAULTS = Integer.getInteger("soak.faults", 200);
  private static final long SEED = Long.getLong("soak.seed", 1);
  private static final int ROUNDS = 5;
  private static final int AT_ONCE = 10;

  @Test
  void nothingRunsTwiceIsLostOrLeaks() throws InterruptedException, ExecutionException {
    Instant start = Instant.now();
    Random random = new Random(SEED);
    Map<Fault, Integer> faults = new EnumMap<>(Fault.class);
    List<Audit.Build> builds = new ArrayList<>();
    List<Footprint> footprints = new ArrayList<>();
    ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE);
    try (Stage stage = new Stage()) {
      for (int round = 0; round < ROUNDS; round++) {
        List<Episode> episodes = new ArrayList<>();
        for (int i = FAULTS * round / ROUNDS; i < FAULTS * (round + 1) / ROUNDS; i++) {
          // A leak shows only in a process that lives long, so the kills come first.
          Fault fault = Fault.draw(random, round == 0);
          faults.merge(fault, 1, Integer::sum);
          episodes.add(new Episode(stage, fault, 2 + i % 2, random.nextLong()));
        }
        for (Future<List<Audit.Build>> episode : threads.invokeAll(episodes)) {
          builds.addAll(episode.get());
        }
        footprints.add(Footprint.of(stage.operator()));
        System.out.printf(
            "%4d s: %d builds, %s%n",
            Duration.between(start, Instant.now()).toSeconds(),
            builds.size(),
            footprints.get(round));
      }
      Audit audit = audit(builds, stage.tenant.namespace());
      List<Path> secrets = secretsLeft(stage);

      System.out.printf(
          "Seed %d: %d builds and %d faults in %d s%nFaults: %s%nOutcomes: %s%n%d run twice, %d"
              + " orphaned, %d wrong, %d stuck, %d delayed by a neighbour, %d secrets left"
              + " behind%n",
          SEED,
          builds.size(),
          FAULTS,
          Duration.between(start, Instant.now()).toSeconds(),
          faults,
          builds.stream()
              .collect(
                  Collectors.groupingBy(Audit.Build::outcome, TreeMap::new, Collectors.counting())),
          audit.runTwice().size(),
          audit.orphaned().size(),
          audit.wrong().size(),
          audit.stuck().size(),
          stage.delayedByNeighbour.size(),
          secrets.size());
      assertThat(audit).matches(Audit::isClean, "clean");
      assertThat(stage.delayedByNeighbour).isEmpty();
      assertThat(stage.sawSecretsFile).as("running jobs had secrets files").isTrue();
      assertThat(secrets).isEmpty();
      // The second round warms up the process that the first one left.
      assertThat(footprints.get(ROUNDS - 1))
          .matches(last -> last.isFlatSince(footprints.get(1)), "flat since " + footprints.get(1));
    } finally {
      threads.shutdownNow();
    }
  }

  /** The last builds have only just ended. */
  private static List<Path> secretsLeft(Stage stage) {
    try {
      return Sandbox.eventually("no secrets file")
          .atMost(Duration.ofSeconds(30))
          .until(stage::secretsFiles, List::isEmpty);
    } catch (ConditionTimeoutException e) {
      return stage.secretsFiles();
    }
  }

  /** Accounting lags, and the last held twins take a look at the queue to be cancelled. */
  private static Audit audit(List<Audit.Build> builds, String namespace) {
    String path = "/runs/" + namespace + "/";
    Supplier<Audit> audit = () -> Audit.of(builds, Books.started(path), Books.live(path));
    try {
      return Sandbox.eventually("a clean audit")
          .atMost(Duration.ofSeconds(30))
          .pollInterval(Duration.ofSeconds(2))
          .until(audit::get, Audit::isClean);
    } catch (ConditionTimeoutException e) {
      return audit.get();
    }
  }
}
