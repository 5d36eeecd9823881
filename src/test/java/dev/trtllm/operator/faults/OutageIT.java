package dev.trtllm.operator.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The sandbox's own services going down and coming back, and jobs losing their node. */
@Isolated
@Tag("isolated")
@Execution(ExecutionMode.SAME_THREAD)
class OutageIT {
  private static final String NO_REQUEUE = "slurm: {requeue: false}";

  @AutoClose private final FaultyCluster cluster = FaultyCluster.create();

  @ParameterizedTest
  @CsvSource({"sshd, HostUnreachable", "slurmctld, SlurmUnavailable"})
  void runsWaitOutAnOutageOf(String service, String trouble) {
    Probe ending = cluster.build();
    Probe cancelled = cluster.build();
    Probe newcomer = Probe.standIn(cluster);
    ending.awaitRunning();
    cancelled.awaitRunning();

    without(
        service,
        () -> {
          ending.space().openGate();
          cancelled.run().edit("cancel: true");
          newcomer.create();
          cluster.handle().awaitReason(trouble);
          assertThat(ending.run().awaitReason("ClusterNotReady").phase()).isEqualTo(Phase.RUNNING);
          assertThat(cancelled.run().until("stalled", Probe::isStalled).phase())
              .isEqualTo(Phase.RUNNING);
        });

    newcomer.finishOnce();
    ending.finishOnce();
    cancelled.run().awaitPhase(Phase.CANCELLED);
    assertThat(Books.live(cancelled.path())).isEmpty();
  }

  @Test
  void withAccountingDownOnlyAPurgedJobWithNoRecordWaits() {
    Probe ending = cluster.build();
    Probe purged = cluster.build();
    ending.awaitRunning();
    purged.awaitRunning();

    without(
        "slurmdbd",
        () -> {
          ending.finish();
          cluster.unseen(
              () -> {
                Program.output("scancel", purged.id());
                Books.awaitNoneLive(purged.path());
                cluster.purge(purged);
              });
          RunStatus status = purged.run().awaitReason("AwaitingResult");
          assertThat(status.message()).contains("Accounting", "does not answer");
          assertThat(status.phase()).isEqualTo(Phase.RUNNING);
        });

    assertThat(purged.run().awaitPhase(Phase.CANCELLED).reason()).isEqualTo("CancelledInSlurm");
    ending.finishOnce();
  }

  @Test
  void whatHappenedWhileTheApiServerWasDownIsRecordedAfterwards() {
    Probe ending = cluster.running();
    Interceptor.Rule sbatch =
        cluster.commands().onceAfter("sbatch", "", "gate; echo \"$answer\"; exit");
    Probe submitting = cluster.build();
    sbatch.awaitHits(1);

    without(
        "apiserver",
        () -> {
          sbatch.close();
          submitting.endInSlurm();
          ending.endInSlurm();
        });

    ending.finishOnce();
    submitting.finishOnce();
    cluster.build().finishOnce();
  }

  @Test
  void aFailedNodeRequeuesRetriesOrFailsEachBuildAsItAsked() {
    String onNode2 = "slurm: {constraint: mixed}";
    Probe requeued = cluster.build(onNode2);
    Probe failed = cluster.build(onNode2, NO_REQUEUE, "retryLimit: 0");
    Probe confined = cluster.build(onNode2, NO_REQUEUE);
    Probe moved = Probe.standIn(cluster);
    without("node1", () -> moved.create(NO_REQUEUE).awaitRunning());
    Stream.of(requeued, failed, confined).forEach(Probe::awaitRunning);

    without(
        "node2",
        () -> {
          assertThat(failed.run().awaitFailure("NodeFailure").message())
              .contains("node2", "retryLimit");
          RunStatus status = moved.finish();
          assertThat(status.jobs())
              .extracting(JobStatus::outcome, JobStatus::nodes)
              .containsExactly(tuple("NodeFailure", "node2"), tuple("Succeeded", "node1"));
          assertThat(cluster.commands().calls("sbatch"))
              .filteredOn(call -> call.contains(status.jobs().get(1).directory()))
              .singleElement()
              .asString()
              .contains("--exclude=node2");
          // No other node will do for these two, which is no reason to give up.
          assertThat(Probe.isStalled(requeued.run().awaitReason("ReqNodeNotAvail"))).isFalse();
          assertThat(confined.run().awaitReason("ReqNodeNotAvail").jobs()).hasSize(2);
        });

    // Slurm's late order to end the lost start can hit the requeued one, and a retry then follows.
    assertThat(requeued.finish().jobs().get(0).restarts()).isOne();
    assertThat(confined.finish().jobs()).extracting(JobStatus::nodes).containsOnly("node2");
    assertThat(confined.starts()).hasSize(2);
  }

  @Test
  void aPreemptedJobThatSlurmRequeuesStaysTheSameAttempt() {
    Probe build = cluster.running(Outsider.PREEMPTIBLE, "retryLimit: 0");
    String id = build.id();

    Outsider.preempt();

    assertThat(build.run().awaitPhase(Phase.PENDING).message()).contains("requeued");
    assertThat(build.finish().jobs()).extracting(JobStatus::restarts).containsExactly(1);
    assertThat(build.starts()).containsExactly(id + " 0", id + " 1");
  }

  @Test
  void aPreemptedJobThatSlurmDropsIsRetriedUpToTheLimit() {
    Probe build = cluster.running(Outsider.PREEMPTIBLE, NO_REQUEUE, "retryLimit: 1");

    Outsider.preempt();
    build.awaitStarts(2);
    Outsider.preempt();

    RunStatus status = build.run().awaitFailure("Preempted");
    assertThat(status.message()).contains("2 attempts");
    assertThat(build.starts())
        .containsExactlyElementsOf(status.jobs().stream().map(job -> job.id() + " 0").toList());
  }

  private static void without(String service, Runnable meanwhile) {
    try {
      Sandbox.stop(service);
      meanwhile.run();
    } finally {
      Sandbox.start(service);
    }
  }
}
