package dev.trtllm.operator.simulation;

import dev.trtllm.operator.api.Inherited;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.controller.DecisionApplier;
import dev.trtllm.operator.kube.Planner;
import dev.trtllm.operator.run.ClusterFacts;
import dev.trtllm.operator.run.Decision;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Lifecycle;
import dev.trtllm.operator.tracker.ClusterClient;
import dev.trtllm.operator.tracker.JobTracker;
import dev.trtllm.operator.tracker.Limits;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/**
 * One process of the operator: the real lifecycle, plan and tracker, joined as the reconciler joins
 * them.
 */
final class ModelOperator {
  private static final Inherited SETTINGS =
      new Inherited("alice", ModelFiles.ROOT, null, null, null, null, null);
  private static final ClusterFacts READY =
      new ClusterFacts(SETTINGS, "model", null, true, SlurmClusterStatus.NEW);
  private static final Limits LIMITS =
      new Limits(2, 120, Duration.ofSeconds(30), Duration.ofSeconds(120));

  boolean dead;

  private final World world;
  private final ClusterClient cluster;
  private final JobTracker tracker;
  private final BiConsumer<ModelRun, RunStatus> store;
  private final Set<String> busy = new HashSet<>();

  /** Runs that the tracker has woken. */
  private final Set<ModelRun> woken = new LinkedHashSet<>();

  ModelOperator(World world, ClusterClient cluster, BiConsumer<ModelRun, RunStatus> store) {
    this.world = world;
    this.cluster = cluster;
    this.store = store;
    this.tracker = new JobTracker(world, () -> {});
    tracker.sweep();
  }

  void sweep() {
    tracker.sweep();
  }

  void watch() {
    onThread("watch", () -> tracker.watch(cluster, LIMITS));
  }

  void submit() {
    onThread("submit", () -> tracker.submit(cluster, LIMITS));
  }

  void reconcileWoken() {
    List<ModelRun> runs = List.copyOf(woken);
    woken.clear();
    runs.forEach(this::reconcile);
  }

  void reconcile(ModelRun run) {
    if (dead) {
      return;
    }
    TrtllmBuildSpec spec = run.spec();
    Map<String, Observation> seen =
        run.status.jobs().stream()
            .collect(
                Collectors.toMap(JobStatus::directory, job -> tracker.observe(job.directory())));
    Facts facts =
        new Facts(
            run.identity(),
            false,
            false,
            READY,
            seen,
            tracker.findings(run.name),
            Map.of(),
            name -> Optional.empty(),
            new Facts.Turn("model:/src/" + run.name, true));
    Decision decision =
        Lifecycle.decide(
            spec, Planner.plan(spec, run.identity(), SETTINGS), run.status, facts, world.instant());
    if (world.fault(0.05)) {
      // The write fails, or its reply is lost. Either way nothing is acted on yet.
      if (world.chance(0.5)) {
        store.accept(run, decision.status());
      }
      woken.add(run);
      return;
    }
    store.accept(run, decision.status());
    DecisionApplier.give(decision, tracker, run.name, () -> woken.add(run));
  }

  private interface Work {
    Instant run() throws IOException;
  }

  private void onThread(String thread, Work work) {
    if (dead || !busy.add(thread)) {
      return;
    }
    try {
      work.run();
    } catch (IOException e) {
      world.note(thread + " fails");
    } catch (World.Crash e) {
      world.note("the operator dies");
      dead = true;
    } finally {
      busy.remove(thread);
    }
  }
}
