package dev.trtllm.operator.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Commands whose answer is lost, late or never comes. */
class LostReplyIT {
  @AutoClose private final FaultyCluster cluster = FaultyCluster.create();
  private final Interceptor commands = cluster.commands();

  @Test
  void aJobWhoseSbatchReportedATimeOutIsAdopted() {
    Interceptor.Rule lost = commands.onceAfter("sbatch", "", FaultyCluster.SBATCH_TIMES_OUT);

    cluster.build().finishOnce();
    assertThat(lost.hits()).isOne();
    assertThat(commands.calls("sbatch")).hasSize(1);
  }

  @Test
  void aJobThatAppearsAfterItsRunHasEndedIsCancelled() {
    Interceptor.Rule late = commands.once("sbatch", "", "later; " + FaultyCluster.SBATCH_TIMES_OUT);
    Probe build = cluster.build();
    build.finish();

    Books.awaitState(late.finishLateCall(), "CANCELLED");
    build.finishOnce();
  }

  @Test
  void aHangingSbatchDelaysNoCancelAndIsTriedAgain() {
    Probe other = cluster.running();
    Interceptor.Rule hang = commands.always("sbatch", "", "gate; exit 124");
    Probe build = cluster.build();
    hang.awaitHits(1);

    other.run().edit("cancel: true");
    other.run().awaitPhase(Phase.CANCELLED);
    assertThat(build.run().awaitReason("SubmitUnconfirmed").message()).contains("in time");
    hang.close();
    build.finishOnce();
  }

  @Test
  void aDuplicateThatSomeoneReleasesDoesNotBuild() {
    Probe build = cluster.running();
    String script = build.run().status().jobs().get(0).directory() + "/job.sh";

    String duplicate = Program.output("sbatch", "--parsable", "--output=/dev/null", script);
    Books.awaitState(duplicate, "FAILED");
    cluster.awaitFreshLook();

    assertThat(build.run().status().phase()).isEqualTo(Phase.RUNNING);
    String id = build.finish().jobId();
    assertThat(build.starts()).containsExactly(id + " 0");
  }

  @Test
  void aConnectionCutInSbatchAndThenInTheReleaseCostsNoSecondJob() {
    Interceptor.Rule sbatch = commands.onceAfter("sbatch", "", "gate; echo \"$answer\"; exit");
    Interceptor.Rule release = commands.once("scontrol", "release", "gate; exit 1");
    Probe build = cluster.build();

    sbatch.awaitHits(1);
    cluster.wire().cut();
    release.awaitHits(1);
    cluster.wire().cut();

    build.finishOnce();
    assertThat(commands.calls("sbatch")).hasSize(1);
    assertThat(cluster.wire().connections()).isGreaterThanOrEqualTo(3);
  }

  @Test
  void aConnectionThatFallsSilentInSbatchIsReplaced() {
    Interceptor.Rule sbatch = commands.onceAfter("sbatch", "", "gate; echo \"$answer\"; exit");
    Probe build = cluster.build();
    sbatch.awaitHits(1);

    cluster.wire().silence();
    sbatch.close();

    build.finishOnce();
    assertThat(commands.calls("sbatch")).hasSize(1);
    assertThat(cluster.wire().connections()).isGreaterThan(1);
  }

  @Test
  void aCancelThatSlurmDidNotGetIsRepeated() {
    Probe build = cluster.running();
    Interceptor.Rule lost =
        commands.once("scancel", "", "fail 'scancel: error: Socket timed out on send/recv'");

    build.run().edit("cancel: true");

    assertThat(Sandbox.squeue(build.run().awaitPhase(Phase.CANCELLED).jobId(), "%T"))
        .isEqualTo("CANCELLED");
    assertThat(lost.hits()).isOne();
  }
}
