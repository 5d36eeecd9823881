package dev.trtllm.operator.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.RunHandle;
import dev.trtllm.operator.e2e.Sandbox;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What Slurm and a site's wrappers refuse, and the remedies that the status names. */
class RefusalIT {
  @AutoClose private final FaultyCluster cluster = FaultyCluster.create();
  private final Interceptor commands = cluster.commands();

  @Test
  @Tag("both-slurms")
  void aJobThatFitsNoNodeFailsInSlurmsWordsUnlessAnEditMadeItSo() {
    RunHandle moved = job("slurm: {partition: short, timeLimit: 1h, gpusPerNode: 1}");
    RunHandle perSocket = job("slurm: {extraArgs: [--gpus-per-socket=1]}");

    for (RunHandle run :
        List.of(job("slurm: {cpusPerTask: 64}"), job("slurm: {partition: cpu, gpusPerNode: 1}"))) {
      assertThat(run.awaitFailure("SubmitRejected").message())
          .contains("Requested node configuration is not available");
    }
    assertThat(perSocket.awaitFailure("SubmitRejected").message()).contains("--sockets-per-node");

    String id = moved.awaitReason("PartitionTimeLimit").jobId();
    moved.edit("slurm: {partition: cpu}");
    moved.awaitReason("BadConstraints");
    moved.edit("slurm: {partition: batch}");
    assertThat(moved.awaitSuccess().jobId()).isEqualTo(id);
  }

  @Test
  void aWrappersRefusalsStallWithItsWordsUntilTheyEnd() {
    Interceptor.Rule sbatch = commands.always("sbatch", "/runs/", "fail 'Portal timeout'");
    Probe build = cluster.build();
    RunStatus refused = build.run().awaitReason("SubmitRefused");
    assertThat(refused).matches(Probe::isStalled);
    assertThat(refused.message()).contains("Portal timeout");
    sbatch.close();
    build.awaitRunning();

    Interceptor.Rule scancel = commands.always("scancel", "", "fail 'Open a ticket'");
    build.run().edit("cancel: true");
    assertThat(build.run().awaitReason("CancelRefused").message()).contains("Open a ticket");
    scancel.close();
    assertThat(build.run().awaitPhase(Phase.CANCELLED).jobs()).hasSize(1);
  }

  @Test
  void importsThatCannotStartBlockNobodyAndGoOnOnceTransferIsCorrected() {
    cluster.handle().edit("transfer: {timeLimit: 9h}");
    Sandbox.eventually("the edit is seen")
        .until(() -> Objects.equals(cluster.handle().status().observedGeneration(), 2L));
    String container =
        "container: {runtime: Enroot, image: '%s/library/miniature:1.3.0'}"
            .formatted(Sandbox.variable("SANDBOX_REGISTRY").replace("127.0.0.1", "127.0.0.2"));
    List<RunHandle> runs = List.of(job(container), job(container));
    runs.forEach(
        run ->
            assertThat(run.awaitReason("PartitionTimeLimit").message())
                .contains("SlurmCluster's transfer block"));

    cluster.handle().edit("transfer: {timeLimit: 1h}");

    runs.forEach(
        run ->
            assertThat(run.awaitSuccess().jobs())
                .extracting(JobStatus::step)
                .containsExactly("Import", "Import", "Run"));
  }

  @Test
  void aJobThatTheAdministratorsHeldGoesOnWhenTheyReleaseIt() {
    RunHandle run = job(Outsider.POSTPONED);
    String id = run.awaitReason("BeginTime").jobId();
    Program.output("slurm-admin", "scontrol", "hold", id);
    assertThat(run.awaitReason("JobHeldAdmin")).matches(Probe::isStalled);

    Program.output("slurm-admin", "scontrol", "release", id);
    Outsider.letStart(id);

    run.awaitSuccess();
  }

  @Test
  void aJobWhoseOwnDependencyFailedRunsOnceThatIsDropped() {
    String other =
        Program.output("sbatch", "--parsable", "--hold", "--output=/dev/null", "--wrap=true")
            .strip();
    RunHandle run = job("slurm: {extraArgs: ['--dependency=afterok:%s']}".formatted(other));
    run.awaitReason("Dependency");
    Program.output("scancel", other);
    RunStatus stalled = run.awaitReason("DependencyNeverSatisfied");
    assertThat(stalled).matches(Probe::isStalled);

    Program.output(stalled.message().split("`", -1)[1].split(" ", -1));

    assertThat(run.awaitSuccess().jobId()).isEqualTo(stalled.jobId());
  }

  private RunHandle job(String spec) {
    return cluster.tenant().job("clusterName: " + cluster.name(), "command: ['true']", spec);
  }
}
