package dev.trtllm.operator.faults;

import dev.trtllm.operator.e2e.ClusterHandle;
import dev.trtllm.operator.e2e.OperatorProcess;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import dev.trtllm.operator.e2e.Wire;
import dev.trtllm.operator.text.Script;
import java.nio.file.Path;

/** A SlurmCluster for the sandbox, with a Secret of its name, behind a wire and an interceptor. */
record FaultyCluster(Tenant tenant, String name, Wire wire, Interceptor commands)
    implements AutoCloseable {
  static final String SBATCH_TIMES_OUT =
      "fail 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation'";
  static final String SQUEUE_FAILS =
      "fail 'slurm_load_jobs error: Socket timed out on send/recv operation'";
  static final String SACCT_FAILS =
      "fail 'sacct: error: Problem talking to the database: Connection refused'";
  static final String DISK_IS_FULL = "fail \"$command: No space left on device\"";

  /** A cluster of the operator that most of these tests share, which has short time-outs. */
  static FaultyCluster create() {
    return create(Impatient.TENANT);
  }

  static FaultyCluster create(Tenant tenant) {
    FaultyCluster cluster =
        new FaultyCluster(tenant, Sandbox.unique("faulty"), new Wire(), new Interceptor());
    cluster.storeSecret();
    tenant.cluster(
        cluster.name,
        "{ssh: {port: %d, secretName: %s}, setup: '%s'}"
            .formatted(cluster.wire.port(), cluster.name, cluster.commands.setup()));
    return cluster;
  }

  private static final class Impatient {
    static final Tenant TENANT = Tenant.create("faults", "");

    static {
      OperatorProcess.start(TENANT, "--slurm-timeout-seconds=8", "--file-lag-seconds=15");
    }
  }

  void storeSecret() {
    tenant.secret(name, Tenant.sandboxCredentials(wire.port()));
  }

  ClusterHandle handle() {
    return tenant.cluster(name);
  }

  Path workDir() {
    return tenant.workDir(name);
  }

  /** A build of the stand-in script that waits at its gate. */
  Probe build(String... spec) {
    return Probe.standIn(this).create(spec);
  }

  /** The same, once its script has started and its status says so. */
  Probe running(String... spec) {
    Probe build = build(spec);
    build.awaitRunning();
    return build;
  }

  /** Keeps the operator's next look at the queue waiting, while something happens unseen. */
  void unseen(Runnable happening) {
    // Starting again makes the waiting call obey rules that were added meanwhile.
    try (Interceptor.Rule pause = commands.always("squeue", "", "gate; exec \"$0\" \"$@\"")) {
      pause.awaitHits(1);
      happening.run();
    }
  }

  /** Rewrites a command's answers with a sed script. */
  Interceptor.Rule rewrite(String command, String sed) {
    return commands.always(command, "", "edits+=(-e " + Script.quote(sed) + ")");
  }

  /** Stands in for MinJobAge passing. */
  void purge(Probe build) {
    rewrite("squeue", "\\#" + build.path() + "#d");
  }

  /** Returns once the operator has looked at the queue, and has acted on what it saw. */
  void awaitFreshLook() {
    int looks = commands.calls("squeue").size();
    Sandbox.eventually("two looks at the queue")
        .until(() -> commands.calls("squeue").size() >= looks + 2);
  }

  @Override
  public void close() {
    commands.close();
    wire.close();
    handle().resource().delete();
  }
}
