package dev.trtllm.operator.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.TaskCounts;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Arrays, and pipelines that join runs with {@code after}. */
@Tag("both-slurms")
class ArrayIT {
  private final Tenant tenant = Tenant.shared();
  private final Workspace space = Workspace.empty();

  @Test
  void failedIndicesAreListedAndEachTaskHasItsLog() {
    RunHandle job =
        tenant.job(
            "array: {indices: '0-6:2,9'}",
            "script: 'echo task $SLURM_ARRAY_TASK_ID; ((SLURM_ARRAY_TASK_ID < 4 ||"
                + " SLURM_ARRAY_TASK_ID == 9))'");

    RunStatus status = job.awaitFailure("NonZeroExit");

    assertThat(status.progress().tasks()).isEqualTo(new TaskCounts(5, 0, 0, 3, 2, "4,6"));
    assertThat(status.progress().summary()).isEqualTo("5/5 done, 2 failed");
    assertThat(status.failure().excerpt()).isEqualTo("task 4");
    assertThat(Path.of(status.logPath().replace("%a", "9"))).hasContent("task 9");
  }

  @ParameterizedTest
  @ValueSource(strings = {"slurmdbd", "none"})
  void tasksThatArePurgedUnseenAreCountedFromAccountingOrTheirOwnRecords(String accounting) {
    String cluster = Sandbox.unique("purging");
    String setup =
        """
        squeue() { command squeue "$@" | grep -vE 'COMPLETED|FAILED'; }
        scontrol() { set -o pipefail; command scontrol "$@" | sed 's|/slurmdbd|/%s|'; }
        export -f squeue scontrol
        """
            .formatted(accounting);
    tenant.cluster(cluster, "setup: " + Yaml.json(setup));
    String script =
        "((SLURM_ARRAY_TASK_ID != 4)) || " + waitForGate() + "\n((SLURM_ARRAY_TASK_ID != 2))";
    RunHandle job =
        tenant.job(
            "clusterName: " + cluster, "array: {indices: 1-4}", "script: " + Yaml.json(script));

    job.until(
        "down to one",
        status ->
            status.progress() != null && status.progress().summary().equals("3/4 done, 1 failed"));
    space.openGate();

    assertThat(job.awaitFailure("NonZeroExit").progress().tasks())
        .isEqualTo(new TaskCounts(4, 0, 0, 3, 1, "2"));
    assertThat(tenant.cluster(cluster).status().accounting())
        .isEqualTo(accounting.equals("slurmdbd"));
  }

  @Test
  void maxRunningThrottlesAndCanBeEdited() {
    RunHandle job =
        tenant.job(
            "script: " + Yaml.json("#SBATCH --array=1-5%4\n" + waitForGate()),
            "array: {maxRunning: 1}");
    job.until("running one", status -> counts(status).equals("4 pending, 1 running"));

    job.edit("array: {maxRunning: 3}");

    job.until("running three", status -> counts(status).equals("2 pending, 3 running"));
    space.openGate();
    assertThat(job.awaitSuccess().message()).isEqualTo("All 5 tasks succeeded.");
  }

  @Test
  void tenThousandTasksAreOneSmallResourceAndOneJob() {
    RunHandle job =
        tenant.job(
            "script: " + Yaml.json(waitForGate()), "array: {indices: 1-10000, maxRunning: 2}");

    RunStatus running =
        job.until("running two", status -> counts(status).equals("9998 pending, 2 running"));
    job.edit("cancel: true");

    RunStatus cancelled = job.awaitPhase(Phase.CANCELLED);
    assertThat(cancelled.progress().tasks().failedIndices()).isEqualTo("1-10000");
    assertThat(Stream.of(running, cancelled))
        .allSatisfy(status -> assertThat(Yaml.json(status).length()).isLessThan(4096));
  }

  @Test
  void indicesTooLongToListAreSubmittedWithStepsOrWithinASimplerArray() {
    int[] scattered = new Random(1).ints(0, 20_000).distinct().limit(2000).sorted().toArray();
    String list = Arrays.stream(scattered).mapToObj(Integer::toString).collect(joining(","));
    String script = "echo $SLURM_ARRAY_TASK_ID >> " + space.ledgerFile() + "\n" + waitForGate();
    RunHandle stepped =
        tenant.job(
            "script: " + Yaml.json(waitForGate()), "array: {indices: '0-20000:2', maxRunning: 1}");
    RunHandle filled = tenant.job("script: " + Yaml.json("#SBATCH -a " + list + "%3\n" + script));

    stepped.until("running one", status -> counts(status).equals("10000 pending, 1 running"));
    RunStatus running =
        filled.until("running three", status -> counts(status).equals("1997 pending, 3 running"));
    String id = running.jobs().get(0).id();
    assertThat(
            Program.output("squeue", "--noheader", "--array", "--format=%K", "--jobs=" + id)
                .lines())
        .containsExactlyInAnyOrder(list.split(","));
    Stream.of(stepped, filled).forEach(job -> job.edit("cancel: true"));

    assertThat(stepped.awaitPhase(Phase.CANCELLED).progress().tasks().failed()).isEqualTo(10_001);
    assertThat(filled.awaitPhase(Phase.CANCELLED).progress().tasks().failed()).isEqualTo(2000);
    assertThat(space.ledger()).isSubsetOf(list.split(","));
  }

  @Test
  void aTaskWhoseCounterpartFailsNeverRuns() {
    RunHandle parent =
        tenant.job(
            "array: {indices: 1-3}",
            "script: "
                + Yaml.json(
                    "((SLURM_ARRAY_TASK_ID == 1)) && exit\n"
                        + waitForGate()
                        + "\n((SLURM_ARRAY_TASK_ID == 3))"));
    String child =
        "{array: {indices: 1-3}, after: [{name: %s, when: SameIndex}], script: 'echo $SLURM_ARRAY_TASK_ID >> %s'}"
            .formatted(parent.name(), space.ledgerFile());
    RunHandle early = tenant.job(child);

    Sandbox.eventually("task 1 to follow while its parent's others still run")
        .until(() -> space.ledger().equals(List.of("1")));
    space.openGate();

    assertThat(early.awaitFailure("ParentTasksFailed").message()).startsWith("Tasks 2 did not run");
    assertThat(space.ledger()).containsExactly("1", "3");
    parent.awaitFailure("NonZeroExit");
    assertThat(tenant.job(child).awaitFailure("ParentTasksFailed").message())
        .startsWith("Tasks 2 did not run");
    assertThat(space.ledger()).containsExactlyInAnyOrder("1", "3", "1", "3");
  }

  @Test
  void aTaskWhoseCounterpartFailedWhileItWaitedToBeSubmittedNeverRuns() {
    String cluster = "clusterName: " + Sandbox.unique("narrow");
    tenant.cluster(cluster.split(" ", 2)[1], "limits: {maxJobs: 1}");
    RunHandle parent =
        tenant.job(
            cluster,
            "array: {indices: 1-2}",
            "script: " + Yaml.json(waitForGate() + "\n((SLURM_ARRAY_TASK_ID == 2))"));
    RunHandle child =
        tenant.job(
            cluster,
            "{array: {indices: 1-2}, after: [{name: %s, when: SameIndex}], script: 'echo $SLURM_ARRAY_TASK_ID >> %s'}"
                .formatted(parent.name(), space.ledgerFile()));
    child.awaitReason("JobLimit");
    child.edit("hold: true");
    child.awaitReason("Held");

    space.openGate();
    parent.awaitFailure("NonZeroExit");
    child.edit("hold: false");

    child.awaitFailure("ParentTasksFailed");
    assertThat(space.ledger()).containsExactly("2");
  }

  @Test
  void startedAndFinishedEdgesWithSeveralParentsAndABuildAmongThem() {
    String later = Sandbox.unique("later");
    RunHandle server =
        tenant.job("script: " + Yaml.json(waitForGate() + "\nfalse"), "ttlSecondsAfterFinished: 0");
    RunHandle build =
        tenant.build(
            Workspace.create().build(),
            "after: [{name: %s, when: Started}]".formatted(server.name()));
    RunHandle last =
        tenant.job(
            "script: 'true'",
            "after: [{name: %s, when: Finished}, {kind: TrtllmBuild, name: %s}, {name: %s}]"
                .formatted(server.name(), build.name(), later));

    build.awaitSuccess();
    space.openGate();
    last.until(
        "waiting for one only",
        status ->
            status
                .message()
                .equals("Waiting until SlurmJob " + later + " exists and has succeeded."));
    assertThat(server.status().phase())
        .as("its time to live waits for the run after it")
        .isEqualTo(Phase.FAILED);
    tenant.namedJob(later, "script: 'true'");

    last.awaitSuccess();
    Sandbox.eventually("the parent to expire").until(() -> server.resource().get() == null);
  }

  @Test
  void aCycleIsStalledUntilItIsBroken() {
    String name = Sandbox.unique("cycle");
    RunHandle one = tenant.namedJob(name + "a", "script: 'true'", "after: [{name: " + name + "b}]");
    RunHandle other =
        tenant.namedJob(name + "b", "script: 'true'", "after: [{name: " + name + "a}]");

    RunStatus status = one.awaitReason("DependencyCycle");
    assertThat(status.message()).contains(name + "a -> " + name + "b -> " + name + "a");
    assertThat(Condition.holds(other.awaitReason("DependencyCycle").conditions(), "Stalled"))
        .isTrue();

    other.edit("cancel: true");
    assertThat(one.awaitPhase(Phase.SKIPPED).reason()).isEqualTo("DependencyNotMet");
  }

  @Test
  void anArrayLargerThanTheSubmitLimitSaysThatItNeverFits() {
    RunHandle job = tenant.job("{script: 'true', array: {indices: 1-5}, slurm: {qos: one-submit}}");

    assertThat(job.awaitReason("SubmitDeferred").message()).contains("MaxSubmitJob", "never fits");
    job.deleteAndWait();
  }

  @Test
  void slurmsSingletonIsPassedThrough() {
    String script =
        "script: "
            + Yaml.json(
                "#SBATCH --dependency=singleton -J "
                    + Sandbox.unique("single")
                    + "\n"
                    + waitForGate());
    RunHandle first = tenant.job(script);
    first.awaitPhase(Phase.RUNNING);
    RunHandle second = tenant.job(script);

    second.awaitReason("Dependency");
    space.openGate();

    second.awaitSuccess();
  }

  private String waitForGate() {
    return "until [ -e " + space.gate() + " ]; do sleep 0.2; done";
  }

  private static String counts(RunStatus status) {
    TaskCounts tasks = status.progress() == null ? null : status.progress().tasks();
    return tasks == null ? "" : tasks.pending() + " pending, " + tasks.running() + " running";
  }
}
