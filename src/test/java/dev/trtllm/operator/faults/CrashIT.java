package dev.trtllm.operator.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.e2e.OperatorProcess;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** One kill -9 of the operator, with a build stopped at each step, and what its successor does. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Execution(ExecutionMode.SAME_THREAD)
@Tag("both-slurms")
class CrashIT {
  /** Where in a submission the operator dies. The command on the login node outlives it. */
  enum Step {
    BEFORE_ANY_FILE("mkdir", "/starts", false),
    AMID_THE_FILES("mv", "/job.sh", false),
    BEFORE_SBATCH_REACHES_SLURM("sbatch", "", false),
    BEFORE_SBATCH_ANSWERS("sbatch", "", true),
    BEFORE_THE_RECEIPT("ln", "/receipt", false),
    AFTER_THE_RECEIPT("ln", "/receipt", true),
    BEFORE_THE_RELEASE("scontrol", "release", false),
    BEFORE_THE_RELEASE_IS_RECORDED("scontrol", "release", true);

    private final String command;
    private final String about;
    private final boolean done;

    Step(String command, String about, boolean done) {
      this.command = command;
      this.about = about;
      this.done = done;
    }

    Interceptor.Rule stop(Interceptor commands) {
      return done
          ? commands.onceAfter(command, about, "gate; exit")
          : commands.once(command, about, "later; gate; exit 1");
    }
  }

  private final Map<Step, Probe> builds = new EnumMap<>(Step.class);
  private final Map<Step, Interceptor.Rule> stops = new EnumMap<>(Step.class);
  private final List<FaultyCluster> clusters = new ArrayList<>();
  private Tenant tenant;
  private OperatorProcess operator;
  private Probe running;
  private Probe purged;
  private Probe finished;
  private Probe heldByPerson;
  private Probe deleted;
  private Probe restored;
  private Probe restoredAfterItsEnd;
  private Probe cancelledInSbatch;
  private Interceptor.Rule lateSbatch;
  private Probe nextInLine;

  @BeforeAll
  void crash() {
    tenant = Tenant.create("crash", "");
    operator = OperatorProcess.start(tenant, "--slurm-timeout-seconds=600");
    // A cluster submits one batch at a time, so each step needs its own.
    for (Step step : Step.values()) {
      FaultyCluster cluster = cluster();
      stops.put(step, step.stop(cluster.commands()));
      builds.put(
          step,
          step == Step.BEFORE_SBATCH_ANSWERS ? Probe.compiled(cluster).create() : cluster.build());
    }
    FaultyCluster slow = cluster();
    lateSbatch = Step.BEFORE_SBATCH_REACHES_SLURM.stop(slow.commands());
    cancelledInSbatch = slow.build();

    FaultyCluster cluster = cluster();
    running = cluster.build();
    purged = cluster.build();
    finished = cluster.build();
    deleted = cluster.build();
    restored = cluster.build();
    restoredAfterItsEnd = cluster.build();
    heldByPerson = cluster.build(Outsider.POSTPONED);
    Stream.of(running, purged, deleted, restored, restoredAfterItsEnd).forEach(Probe::awaitRunning);
    nextInLine = new Probe(cluster, Sandbox.unique("build"), running.space()).create();
    nextInLine.run().awaitReason("SourceBusy");
    finished.finish();
    heldByPerson.run().awaitReason("BeginTime");
    stops.values().forEach(stop -> stop.awaitHits(1));
    lateSbatch.awaitHits(1);

    operator.kill();

    purged.endInSlurm();
    cluster.purge(purged);
    // As if the kill had come between the final status and the finalizer's removal.
    Outsider.setFinalizers(finished, Api.FINALIZER);
    Program.output("scontrol", "uhold", heldByPerson.id());
    deleted.run().resource().delete();
    cancelledInSbatch.run().edit("cancel: true");
    restoredAfterItsEnd.endInSlurm();
    for (Probe build : List.of(restored, restoredAfterItsEnd)) {
      Runnable restore = Outsider.backUp(build);
      Outsider.destroy(build);
      restore.run();
    }
    operator = OperatorProcess.start(tenant);
  }

  @AfterAll
  void stop() {
    operator.close();
    clusters.forEach(FaultyCluster::close);
  }

  @ParameterizedTest
  @EnumSource
  void aSubmissionCutShortRunsOnce(Step step) {
    Probe build = builds.get(step);
    build.awaitRunning();
    if (step == Step.BEFORE_SBATCH_REACHES_SLURM) {
      String duplicate = stops.get(step).finishLateCall();
      assertThat(duplicate).isNotEqualTo(build.id());
      Books.awaitState(duplicate, "CANCELLED");
    } else {
      stops.get(step).close();
      assertThat(build.cluster().commands().calls("sbatch")).hasSize(1);
    }
    assertThat(build.finishOnce().jobs()).hasSize(1);
  }

  @Test
  void aRunningBuildIsAdoptedAndKeepsItsCheckout() {
    running.cluster().awaitFreshLook();
    assertThat(nextInLine.run().status().reason()).isEqualTo("SourceBusy");

    assertThat(running.starts()).hasSize(1);
    String first = running.finish().jobId();
    String second = nextInLine.run().awaitSuccess().jobId();
    assertThat(running.starts()).containsExactly(first + " 0", second + " 0");
  }

  @Test
  void aJobThatEndedAndWasPurgedMeanwhileSucceeds() {
    assertThat(purged.finishOnce().result().sha256()).hasSize(64);
  }

  @Test
  void aFinishedBuildOnlyLosesItsFinalizer() {
    Sandbox.eventually("no finalizer")
        .until(() -> finished.run().resource().require().getFinalizers().isEmpty());
    finished.finishOnce();
  }

  @Test
  void aPersonsHoldStands() {
    assertThat(heldByPerson.run().awaitReason("JobHeldUser")).matches(Probe::isStalled);
    heldByPerson.cluster().awaitFreshLook();
    assertThat(Sandbox.squeue(heldByPerson.id(), "%r")).isEqualTo("JobHeldUser");

    Program.output("scontrol", "release", heldByPerson.id());
    Outsider.letStart(heldByPerson.id());
    heldByPerson.finishOnce();
  }

  @Test
  void aBuildDeletedMeanwhileHasItsJobCancelled() {
    Sandbox.eventually("the build is gone").until(() -> deleted.run().resource().get() == null);
    assertThat(Sandbox.squeue(deleted.starts().get(0).split(" ", 2)[0], "%T"))
        .isEqualTo("CANCELLED");
  }

  @Test
  void aCancelBeatsAnSbatchThatWasStillUnderWay() {
    cancelledInSbatch.run().awaitPhase(Phase.CANCELLED);

    Books.awaitState(lateSbatch.finishLateCall(), "CANCELLED");
    assertThat(cancelledInSbatch.starts()).isEmpty();
  }

  @Test
  void aRestoredBackupAdoptsItsJob() {
    restored.awaitRunning();
    restored.finishOnce();
    restoredAfterItsEnd.finishOnce();
  }

  private FaultyCluster cluster() {
    FaultyCluster cluster = FaultyCluster.create(tenant);
    clusters.add(cluster);
    return cluster;
  }
}
