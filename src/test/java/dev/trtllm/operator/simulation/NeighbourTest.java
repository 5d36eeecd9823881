package dev.trtllm.operator.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.tracker.ClusterClient;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the tracker asks of a cluster when nothing goes wrong, by a clock that the test turns. */
class NeighbourTest {
  private final World world = new World(1);
  private final ModelFiles files = new ModelFiles(world, true);
  private final ModelSlurm slurm = new ModelSlurm(world, files);
  private final List<ModelRun> runs =
      List.of(
          new ModelRun("one", ModelRun.Shape.IN_OWN_PLACE),
          new ModelRun("two", ModelRun.Shape.IN_OWN_PLACE));
  private final ModelOperator operator =
      new ModelOperator(
          world,
          new ClusterClient("model", true, slurm, files),
          runs,
          (run, status) -> run.status = status);

  @BeforeEach
  void submitBoth() {
    world.faulty = false;
    runs.forEach(operator::reconcile);
    pass(60);
  }

  @Test
  void waitingJobsCostTwoQueriesAMinuteBetweenThemAndNoWrite() {
    List<RunStatus> before = runs.stream().map(run -> run.status).toList();
    long queries = world.count("squeue");

    pass(600);
    runs.forEach(operator::reconcile);

    assertThat(before).extracting(RunStatus::reason).containsOnly("Priority");
    assertThat(world.count("squeue") - queries).isEqualTo(20);
    assertThat(runs).extracting(run -> run.status).isEqualTo(before);
  }

  @Test
  void withNoLiveJobsItGoesQuiet() {
    runs.forEach(run -> run.cancel = true);
    runs.forEach(operator::reconcile);
    pass(400);
    long calls = world.count("");

    pass(3000);

    assertThat(runs).extracting(run -> run.status.phase()).containsOnly(Phase.CANCELLED);
    assertThat(world.count("")).isEqualTo(calls);
  }

  @Test
  void aSilentLogIsShownAsSuchAfterFiveMinutes() {
    slurm.live().forEach(slurm::start);
    Instant started = world.instant();

    pass(240);
    assertThat(runs.get(0).status.progress().silentSince()).isNull();
    pass(120);

    assertThat(runs.get(0).status.progress().silentSince())
        .isBetween(started, started.plusSeconds(35));
  }

  private void pass(int seconds) {
    for (int i = 0; i < seconds; i++) {
      operator.watch();
      operator.submit();
      operator.reconcileWoken();
      world.pass(1);
    }
  }
}
