package dev.trtllm.operator.faults;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Yaml;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.awaitility.core.ConditionTimeoutException;

/** One fault, aimed at one build, while one or two others run beside it. */
final class Episode implements Callable<List<Audit.Build>> {
  private static final String ON_NODE1 = "slurm: {constraint: hopper}";
  private static final String ON_NODE2 = "slurm: {constraint: mixed}";

  /** One at a time, so that a victim is hit by its own fault before another's. */
  private static final Object NODE2 = new Object();

  private static final Object PREEMPTION = new Object();

  private final Stage stage;
  private final Fault fault;
  private final int builds;
  private final Random random;
  private final FaultyCluster cluster;
  private final Map<Probe, String> expected = new LinkedHashMap<>();
  private final Map<Probe, RunStatus> lastSeen = new HashMap<>();

  Episode(Stage stage, Fault fault, int builds, long seed) {
    this.stage = stage;
    this.fault = fault;
    this.builds = builds;
    this.random = new Random(seed);
    this.cluster =
        fault.isOfOneRun()
            ? stage.troubled
            : stage.clusters.get(random.nextInt(stage.clusters.size()));
  }

  @Override
  public List<Audit.Build> call() {
    for (int i = 1; i < builds; i++) {
      bystander();
    }
    Probe victim = Probe.standIn(cluster);
    try {
      expected.put(victim, strike(victim));
    } catch (ConditionTimeoutException e) {
      System.out.println(fault + " on " + victim.name() + ": " + e.getMessage());
      expected.put(victim, "to get as far as its fault");
    }
    return expected.keySet().stream().map(this::conclude).toList();
  }

  private void bystander() {
    int draw = random.nextInt(10);
    Probe build = Probe.standIn(cluster);
    build.space().openGate();
    create(
        build,
        Probe.ending(draw == 0 ? "nothing" : draw < 3 ? "error" : "wheel"),
        random.nextInt(4) == 0 ? ON_NODE2 : ON_NODE1);
    expected.put(build, draw == 0 ? "WheelMissing" : draw < 3 ? "CompileError" : Audit.SUCCEEDED);
  }

  /** Returns once the fault has happened, with the outcome that the victim should then have. */
  private String strike(Probe victim) {
    Interceptor commands = cluster.commands();
    String path = victim.path();
    String hang = "gate; exit 124";
    switch (fault) {
      case OPERATOR_KILLED ->
          at(commands.onceAfter("sbatch", path, hang), victim, stage::killOperator);
      case SSH_CUT_IN_SBATCH ->
          at(commands.onceAfter("sbatch", path, hang), victim, cluster.wire()::cut);
      case SSH_CUT_IN_RELEASE ->
          at(commands.once("scontrol", "release", hang), victim, cluster.wire()::cut);
      case SSH_SILENCED -> at(commands.once("ln", path, "gate"), victim, cluster.wire()::silence);
      case SBATCH_REPLY_LOST ->
          at(commands.onceAfter("sbatch", path, FaultyCluster.SBATCH_TIMES_OUT), victim, () -> {});
      case SBATCH_HANGS -> at(commands.once("sbatch", path, hang), victim, () -> started(victim));
      case SBATCH_SUBMITS_LATE ->
          at(
              commands.once("sbatch", path, "later; " + FaultyCluster.SBATCH_TIMES_OUT),
              victim,
              () -> started(victim));
      case SQUEUE_FAILS ->
          at(commands.once("squeue", "", FaultyCluster.SQUEUE_FAILS), victim, () -> {});
      case DISK_FULL ->
          at(
              commands.once(random.nextBoolean() ? "mv" : "ln", path, FaultyCluster.DISK_IS_FULL),
              victim,
              () -> {});
      case SSHD_DOWN, SLURMCTLD_DOWN, SLURMDBD_DOWN, APISERVER_DOWN -> {
        create(victim, ON_NODE1);
        outage(fault.name().replace("_DOWN", "").toLowerCase(Locale.ROOT));
      }
      case PURGED_UNSEEN -> {
        running(victim, ON_NODE1);
        try (Interceptor.Rule purge = cluster.rewrite("squeue", "\\#" + path + "#{/COMPLETED/d}")) {
          victim.space().openGate();
          awaitEnd(victim);
        }
      }
      case NODE_FAILS -> {
        synchronized (NODE2) {
          return interrupt(victim, ON_NODE2, "NodeFailure", id -> outage("node2"));
        }
      }
      case PREEMPTED -> {
        synchronized (PREEMPTION) {
          return interrupt(victim, Outsider.PREEMPTIBLE, "Preempted", id -> preempt(victim, id));
        }
      }
      case SCANCELLED -> {
        slurm("scancel", running(victim, ON_NODE1));
        return "CancelledInSlurm";
      }
      case REQUEUED -> slurm("scontrol", "requeue", running(victim, ON_NODE1));
      case HELD -> {
        String id = running(victim, ON_NODE1);
        slurm("scontrol", "requeuehold", id);
        stage.await("the hold is seen", () -> "JobHeldUser".equals(victim.run().status().reason()));
        slurm("scontrol", "release", id);
      }
      case CANCELLED -> {
        running(victim, ON_NODE1);
        stage.act(() -> victim.run().edit("cancel: true"));
        return "Cancelled";
      }
      case DELETED -> {
        running(victim, ON_NODE1);
        stage.act(() -> victim.run().resource().delete());
        return Audit.GONE;
      }
      case SECRET_DELETED -> withoutSecret(victim);
      case SOURCE_HANGS -> ofOneRun(victim).sourceHangs();
      case LOG_UNREADABLE -> ofOneRun(victim).logIsUnreadable();
      case SBATCH_KEEPS_FAILING -> ofOneRun(victim).sbatchKeepsFailing();
    }
    victim.space().openGate();
    return Audit.SUCCEEDED;
  }

  private RunFault ofOneRun(Probe victim) {
    return new RunFault(
        stage,
        victim,
        build -> {
          expected.put(build, Audit.SUCCEEDED);
          create(build, ON_NODE1);
        });
  }

  private void at(Interceptor.Rule trap, Probe victim, Runnable then) {
    try (trap) {
      create(victim, ON_NODE1);
      stage.await("the trap springs", () -> trap.hits() > 0);
      then.run();
    }
  }

  /** The victim is requeued by Slurm, retried by the operator, or neither. */
  private String interrupt(Probe victim, String place, String reason, Consumer<String> blow) {
    int variant = random.nextInt(3);
    blow.accept(
        running(
            victim,
            place,
            "{slurm: {requeue: %b}, retryLimit: %d}"
                .formatted(variant == 0, variant == 2 ? 0 : 5)));
    victim.space().openGate();
    return variant == 2 ? reason : Audit.SUCCEEDED;
  }

  private void preempt(Probe victim, String id) {
    stage.act(Outsider::preempt);
    stage.await(
        "the preemption",
        () -> victim.starts().size() > 1 || !Sandbox.squeue(id, "%T").equals("RUNNING"));
  }

  private void withoutSecret(Probe victim) {
    running(victim, ON_NODE1);
    // Only the process that has the credentials in memory can do without them.
    synchronized (stage) {
      stage.act(
          () -> {
            Sandbox.API
                .secrets()
                .inNamespace(stage.tenant.namespace())
                .withName(cluster.name())
                .delete();
            cluster.handle().edit("limits: {maxJobs: " + (1000 + random.nextInt(1000)) + "}");
          });
      try {
        cluster.wire().cut();
        victim.space().openGate();
        awaitEnd(victim);
      } finally {
        stage.act(cluster::storeSecret);
      }
    }
  }

  private void outage(String service) {
    stage.outage(service, Duration.ofMillis(random.nextInt(2000)));
  }

  private void slurm(String... command) {
    stage.act(() -> Program.output(command));
  }

  private void create(Probe build, String... spec) {
    stage.act(() -> build.create(spec));
  }

  /** Gives the job's id once the script runs and the status has that id. */
  private String running(Probe build, String... spec) {
    create(build, spec);
    started(build);
    stage.await("the job's id", () -> !isOver(build) && lastSeen.get(build).jobId() != null);
    if (Files.exists(Path.of(lastSeen.get(build).jobs().get(0).directory(), "secrets"))) {
      stage.sawSecretsFile = true;
    }
    return lastSeen.get(build).jobId();
  }

  private void started(Probe build) {
    stage.await("the script's start", () -> !build.starts().isEmpty());
  }

  private void awaitEnd(Probe build) {
    stage.await("the build's end", () -> isOver(build));
  }

  private boolean isOver(Probe build) {
    Run<?> run = build.run().resource().get();
    if (run == null) {
      return true;
    }
    lastSeen.put(build, run.statusOrNew());
    return run.statusOrNew().hasFinished() && !run.isMarkedForDeletion();
  }

  /** Deletes the resource too, as the operator rightly keeps each that exists in memory. */
  private Audit.Build conclude(Probe build) {
    String outcome;
    try {
      awaitEnd(build);
      boolean existed = !stage.ask(() -> build.run().resource().delete()).isEmpty();
      outcome = existed ? outcome(lastSeen.get(build)) : Audit.GONE;
    } catch (ConditionTimeoutException e) {
      outcome = Audit.STUCK;
    }
    RunStatus status = lastSeen.get(build);
    if (!outcome.equals(expected.get(build))) {
      System.out.println(fault + " left " + build.name() + " as " + Yaml.json(status));
    }
    return new Audit.Build(
        build.name(),
        expected.get(build),
        outcome,
        status.jobs().stream().map(JobStatus::id).collect(Collectors.toList()),
        build.starts());
  }

  private static String outcome(RunStatus status) {
    if (status.phase() != Phase.SUCCEEDED) {
      return status.reason();
    }
    RunStatus.Result result = status.result();
    return Program.run("sha256sum", result.wheel()).output().startsWith(result.sha256())
        ? Audit.SUCCEEDED
        : "Succeeded without its wheel";
  }
}
