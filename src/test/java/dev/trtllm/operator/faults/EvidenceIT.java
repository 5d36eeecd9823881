package dev.trtllm.operator.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.RunHandle;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Workspace;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a job's end is told when the queue, accounting and shared storage lag, fail or disagree. */
class EvidenceIT {
  @AutoClose private final FaultyCluster cluster = FaultyCluster.create();

  @Test
  void aQueueAndAccountingThatDoNotAnswerChangeNoPhase() {
    Probe build = cluster.running();
    cluster.commands().always("sacct", "", FaultyCluster.SACCT_FAILS);

    try (Interceptor.Rule down =
        cluster.commands().always("squeue", "", FaultyCluster.SQUEUE_FAILS)) {
      down.awaitHits(2);
      RunStatus status = build.run().awaitReason("ClusterNotReady");
      assertThat(status.phase()).isEqualTo(Phase.RUNNING);
      assertThat(Probe.isStalled(status)).isFalse();
    }
    build.finishOnce();
  }

  @Test
  void withoutAccountingAPurgedJobIsJudgedByItsOwnRecordOrCalledUnknown() {
    Probe good = cluster.build();
    Probe broken = cluster.build(Probe.ending("error"));
    Probe killed = cluster.build();
    List<Probe> all = List.of(good, broken, killed);
    all.forEach(Probe::awaitRunning);
    cluster.rewrite("sacct", "\\#/job.sh#d");

    cluster.unseen(
        () -> {
          Program.output("scancel", killed.id());
          Books.awaitNoneLive(killed.path());
          all.forEach(Probe::endInSlurm);
          all.forEach(cluster::purge);
        });

    good.finishOnce();
    broken.run().awaitFailure("CompileError");
    assertThat(killed.run().awaitFailure("OutcomeUnknown").jobs()).hasSize(1);
    assertThat(cluster.commands().calls("sbatch")).hasSize(3);
  }

  @Test
  void aJobKilledBeforeItWroteItsExitFileStillEnds() {
    RunHandle job =
        cluster
            .tenant()
            .job(
                "{clusterName: %s, script: \"#!/bin/bash\\nkill -9 $PPID\"}"
                    .formatted(cluster.name()));

    JobStatus ended = job.awaitFailure("NonZeroExit").jobs().get(0);

    assertThat(ended.exitCode()).isEqualTo(137);
    assertThat(Path.of(ended.directory(), "starts", "0.0")).isEmptyFile();
  }

  @ParameterizedTest
  @CsvSource({
    "NODE FAILURE, kill $$, NodeFailure",
    "JOB REQUEUE, kill $$, NodeFailure",
    "PREEMPTION, kill $$, Preempted",
    "JOB REQUEUE, trap 'exit 255' TERM; scancel --batch --signal=TERM $SLURM_JOB_ID; while sleep"
        + " 0.1; do :; done, NodeFailure",
    "PREEMPTION, exit 255, NonZeroExit"
  })
  void aStartThatSlurmEndsInPlaceOfALostOneIsNotTheJobsFault(
      String cause, String end, String reason) {
    // Slurm does this only now and then, so the script plays its part.
    RunHandle job =
        cluster
            .tenant()
            .job(
                """
                clusterName: %s
                script: |
                  #!/bin/bash
                  echo 'slurmstepd: error: *** JOB 1 ON n CANCELLED AT 0 DUE TO %s ***'
                  %s
                """
                    .formatted(cluster.name(), cause, end));

    assertThat(job.awaitFailure(reason).jobs().get(0).state()).isEqualTo("FAILED");
  }

  @Test
  void aStrangersJobUnderOurIdIsNeitherBelievedNorCancelled() {
    Probe watched = cluster.build();
    Probe cancelled = cluster.build();
    watched.awaitRunning();
    cancelled.awaitRunning();

    // To the operator, the ids now belong to jobs of another script.
    cluster.unseen(
        () -> {
          cluster.rewrite("sacct", "s#/job.sh#/theirs.sh#; s/RUNNING/COMPLETED/");
          cluster.rewrite("squeue", "s#/job.sh#/theirs.sh#");
        });
    cancelled.run().awaitReason("AwaitingResult");
    cancelled.run().edit("cancel: true");

    watched.run().awaitFailure("OutcomeUnknown");
    cancelled.run().awaitPhase(Phase.CANCELLED);
    assertThat(Sandbox.squeue(cancelled.id(), "%T")).isEqualTo("RUNNING");
    assertThat(cluster.commands().calls("sbatch")).hasSize(2);
    watched.endInSlurm();
    cancelled.endInSlurm();
  }

  @Test
  void slurmsOutOfMemoryBeatsAnExitCodeOfZeroAndAWheel() {
    cluster.rewrite("squeue", "s/COMPLETED/OUT_OF_MEMORY/");
    Probe build = cluster.build();
    build.space().openGate();

    RunStatus status = build.run().awaitFailure("OutOfMemory");

    assertThat(status.jobs().get(0).outputs()).containsKey("wheel");
    assertThat(status.result()).isNull();
  }

  @Test
  void anExitFileThatAppearsLateIsWaitedFor() {
    Probe build = cluster.running();
    Path record = Path.of(build.run().status().jobs().get(0).directory(), "starts");
    cluster.unseen(
        () -> {
          build.endInSlurm();
          hide(record);
        });

    build.run().awaitReason("AwaitingResult");
    reveal(record);
    build.finishOnce();
  }

  @Test
  void aLogThatAppearsLateStillExplainsTheFailure() {
    Workspace space = Workspace.empty();
    RunHandle job =
        cluster
            .tenant()
            .job(
                """
                clusterName: %s
                script: |
                  #!/bin/bash
                  for _ in {1..1500}; do [[ -e %s ]] || sleep 0.2; done
                  python3 -c 'import no_such_module'
                """
                    .formatted(cluster.name(), space.gate()));
    RunStatus running = job.awaitPhase(Phase.RUNNING);
    cluster.unseen(
        () -> {
          space.openGate();
          Books.awaitState(running.jobId(), "FAILED");
          hide(Path.of(running.logPath()));
        });

    job.awaitReason("AwaitingResult");
    reveal(Path.of(running.logPath()));
    assertThat(job.awaitFailure("ModuleNotFound").failure().excerpt()).contains("no_such_module");
  }

  @Test
  void storageThatIsAwayWhenAJobEndsIsWaitedFor() {
    Probe build = cluster.running();
    Path workDir = cluster.workDir();
    cluster.unseen(
        () -> {
          build.endInSlurm();
          hide(workDir);
          // Like a mount that is gone, this cannot be made anew, even by root.
          Program.output("ln", "-s", "unmounted", workDir.toString());
        });

    assertThat(build.run().awaitReason("ClusterNotReady").message()).contains("WorkDirUnavailable");
    Program.output("rm", workDir.toString());
    reveal(workDir);
    build.finishOnce();
  }

  @Test
  void aWorkDirThatWasDeletedIsMadeAnew() {
    cluster.handle().awaitReady();
    hide(cluster.workDir());

    assertThat(cluster.build().finishOnce().result().wheel()).startsWith(cluster.workDir() + "/");
  }

  @Test
  void aFullWorkDirStallsASubmissionUntilThereIsRoom() {
    Interceptor commands = cluster.commands();
    Interceptor.Rule files = commands.always("mv", "/runs/", FaultyCluster.DISK_IS_FULL);
    Interceptor.Rule receipt = commands.always("ln", "/receipt", FaultyCluster.DISK_IS_FULL);
    Probe build = cluster.build();

    RunStatus status = build.run().awaitReason("WorkDirNotWritable");
    assertThat(status).matches(Probe::isStalled);
    assertThat(status.message()).contains("No space left on device");
    files.close();
    receipt.awaitHits(2);
    assertThat(Books.live(build.path())).singleElement().asString().contains("JobHeldUser");

    receipt.close();
    build.finishOnce();
  }

  @Test
  void aDiskThatFillsUnderABuildFailsIt() {
    Probe build = cluster.build(Probe.ending("full"));
    build.space().openGate();

    assertThat(build.run().awaitFailure("DiskFull").jobs()).hasSize(1);
  }

  @Test
  void anAnswerFromAnotherSlurmClusterSaysNothingOfOurJob() {
    Probe build = cluster.running();

    try (Interceptor.Rule name = cluster.rewrite("scontrol", "/^ClusterName/s/sandbox/beta/")) {
      cluster.wire().cut();
      cluster.handle().awaitReady();
      RunStatus status = build.run().awaitReason("OtherCluster");
      assertThat(status).matches(Probe::isStalled);
      assertThat(status.phase()).isEqualTo(Phase.RUNNING);
      assertThat(status.message()).contains("sandbox", "beta");
    }
    cluster.wire().cut();
    build.finishOnce();
  }

  @Test
  void aJobThatTheSiteSendsToAnotherClusterIsNotSubmittedAgain() {
    cluster.rewrite("sbatch", "s/$/;beta/");
    Probe build = cluster.build();

    assertThat(build.run().awaitFailure("SubmitRejected").message()).contains("scancel -M beta");
    assertThat(cluster.commands().calls("sbatch")).hasSize(1);
    assertThat(build.starts()).isEmpty();
  }

  private static void hide(Path file) {
    Program.output("mv", file.toString(), file + ".hidden");
  }

  private static void reveal(Path file) {
    Program.output("mv", "-T", file + ".hidden", file.toString());
  }
}
