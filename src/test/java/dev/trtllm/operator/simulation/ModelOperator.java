package dev.trtllm.operator.simulation;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.RunSpec;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmClusterSpec;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.controller.CleanUp;
import dev.trtllm.operator.controller.RunKey;
import dev.trtllm.operator.controller.RunLocksAccess;
import dev.trtllm.operator.controller.TrackerHandoff;
import dev.trtllm.operator.e2e.Yaml;
import dev.trtllm.operator.kube.Planner;
import dev.trtllm.operator.run.ClusterFacts;
import dev.trtllm.operator.run.Decision;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Lifecycle;
import dev.trtllm.operator.run.Plan;
import dev.trtllm.operator.tracker.ClusterClient;
import dev.trtllm.operator.tracker.JobTracker;
import dev.trtllm.operator.tracker.Limits;
import dev.trtllm.operator.tracker.SecretsRemoval;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/**
 * One process of the operator: the real lifecycle, plans, locks and tracker, joined as the
 * reconciler joins them.
 */
final class ModelOperator {
  private static final InheritedSettings SETTINGS =
      InheritedSettings.from(
          new KubernetesSerialization()
              .convertValue(
                  Yaml.parse("{ssh: {user: alice}, workDir: %s}".formatted(ModelFiles.ROOT)),
                  SlurmClusterSpec.class));
  private static final ClusterFacts READY =
      new ClusterFacts(SETTINGS, "model", null, true, SlurmClusterStatus.NEW);
  private static final Limits LIMITS =
      new Limits(2, 120, Duration.ofSeconds(30), Duration.ofSeconds(120));

  boolean dead;

  private final World world;
  private final ClusterClient cluster;
  private final List<ModelRun> runs;
  private final JobTracker tracker;
  private final RunLocksAccess locks;
  private final BiConsumer<ModelRun, RunStatus> store;
  private final Set<String> busy = new HashSet<>();

  /** Runs that the tracker, a lock or a parent has woken. */
  private final Set<ModelRun> woken = new LinkedHashSet<>();

  ModelOperator(
      World world,
      ClusterClient cluster,
      List<ModelRun> runs,
      BiConsumer<ModelRun, RunStatus> store) {
    this.world = world;
    this.cluster = cluster;
    this.runs = runs;
    this.store = store;
    this.locks = new RunLocksAccess(this::heldLocks, key -> find(key.name()).ifPresent(woken::add));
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
    List<ModelRun> due = List.copyOf(woken);
    woken.clear();
    due.forEach(this::reconcile);
  }

  void reconcile(ModelRun run) {
    if (dead || run.gone) {
      return;
    }
    Decision decision = decide(run);
    DesiredAttempt desired = decision.desired();
    if (run.deleting && desired != null && desired.goal() == DesiredAttempt.Goal.CANCEL) {
      tracker.want(desired, () -> woken.add(run));
    }
    boolean failed = world.fault(0.05);
    // A write that fails may only have lost its reply. Either way nothing is acted on yet.
    if ((!failed || world.chance(0.5)) && !decision.status().equals(run.status)) {
      store.accept(run, decision.status());
      runs.stream().filter(child -> child.parent == run).forEach(woken::add);
    }
    if (failed) {
      woken.add(run);
      return;
    }
    locks.apply(run.key(), decision);
    TrackerHandoff.give(decision, tracker, run.name, () -> woken.add(run));
    run.hasFinalizer |= !run.status.hasFinished();
    SecretsRemoval removal =
        CleanUp.request(
            run.status,
            plan(run),
            run.hasFinalizer,
            tracker,
            world.instant(),
            () -> woken.add(run));
    if (run.status.hasFinished()
        && !CleanUp.keepsFinalizer(run.status, removal, run.deleting, READY)) {
      run.hasFinalizer = false;
      run.gone = run.deleting;
      run.leftSecretsItCouldNotRemove |= run.gone && removal == SecretsRemoval.FAILING;
    }
  }

  private Decision decide(ModelRun run) {
    RunSpec spec = run.spec();
    Plan plan = plan(run);
    Map<String, Observation> seen =
        run.status.jobs().stream()
            .collect(
                Collectors.toMap(JobStatus::directory, job -> tracker.observe(job.directory())));
    Facts facts =
        new Facts(
            run.identity(),
            run.deleting,
            run.abandoned,
            List.of(),
            READY,
            seen,
            tracker.findings(run.name),
            world.secretExists
                ? Map.of(ModelRun.SECRET, Map.of("value", ModelRun.SECRET_VALUE))
                : Map.of(),
            name ->
                find(name).flatMap(peer -> Facts.Peer.of(peer.spec(), peer.status, peer.deleting)),
            locks.of(run.key()));
    Decision decision = Lifecycle.decide(spec, plan, run.status, facts, world.instant());
    if (decision.lock() == null || decision.desired() != null) {
      return decision;
    }
    Facts.Turn turn = locks.ask(run.key(), decision.lock(), run.identity().created());
    return turn.equals(facts.turn())
        ? decision
        : Lifecycle.decide(spec, plan, run.status, facts.with(turn), world.instant());
  }

  private static Plan plan(ModelRun run) {
    return Planner.plan(run.spec(), run.identity(), SETTINGS);
  }

  private Optional<ModelRun> find(RunName name) {
    return runs.stream().filter(run -> !run.gone && run.key().name().equals(name)).findFirst();
  }

  private Map<RunKey, String> heldLocks() {
    Map<RunKey, String> held = new LinkedHashMap<>();
    runs.stream()
        .filter(run -> !run.status.hasFinished())
        .forEach(
            run ->
                Lifecycle.heldLock(plan(run), run.status)
                    .ifPresent(lock -> held.put(run.key(), lock)));
    return held;
  }

  private interface Work {
    Instant run() throws IOException;
  }

  private void onThread(String thread, Work work) {
    if (dead || !busy.add(thread)) {
      return;
    }
    ModelOperator interrupted = world.caller;
    world.caller = this;
    try {
      work.run();
    } catch (IOException e) {
      world.note(thread + " fails");
    } catch (World.Crash e) {
      world.note("the operator dies");
      dead = true;
    } finally {
      world.caller = interrupted;
      busy.remove(thread);
    }
  }
}
