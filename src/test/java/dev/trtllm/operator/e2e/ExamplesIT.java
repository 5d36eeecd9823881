package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Runs the examples of jobs. Their train.py and the torchrun here are stand-ins. */
class ExamplesIT {
  private final Example example = Example.prepare();

  @Test
  void singleNodeTraining() {
    example.apply("jobs/train.yaml");

    RunStatus status = example.job("train").awaitSuccess();

    assertThat(example.project().resolve("logs/train-" + status.jobId() + ".out"))
        .content()
        .contains("loss ");
    assertThat(Sandbox.squeue(status.jobId(), "%l")).isEqualTo("2:00:00");
  }

  @Test
  void twoNodesMeetAtRankZero() throws IOException {
    Path torchrun =
        Files.createDirectories(example.space().root().resolve("bin")).resolve("torchrun");
    Files.copy(getClass().getResourceAsStream("torchrun"), torchrun);
    assertThat(torchrun.toFile().setExecutable(true)).isTrue();

    example.apply("jobs/torchrun.yaml", "[torchrun,", "[" + torchrun + ",");

    RunHandle job = example.job("torchrun");
    assertThat(job.awaitSuccess().jobs().get(0).nodes()).isEqualTo("node[1-2]");
    assertThat(job.log()).contains("joined by node 1", "rank 0 starts", "rank 3 starts");
  }

  @Test
  void aThrottledSweep() {
    example.apply("jobs/sweep.yaml");

    RunStatus status = example.job("sweep").awaitSuccess();

    assertThat(example.project().resolve("results").toFile().list()).hasSize(6);
    assertThat(Program.output("scontrol", "show", "job", status.jobId()))
        .contains("ArrayTaskThrottle=2");
  }

  @Test
  void aGateThatPassesRunsTheSweepAndTheReport() {
    example.apply("jobs/pipeline.yaml");

    example.job("report").awaitSuccess();

    assertThat(Sandbox.read(example.project().resolve("report.txt")).lines()).hasSize(4);
    assertThat(example.job("no-go").awaitPhase(Phase.SKIPPED).jobs()).isEmpty();
  }

  @Test
  void aGateThatFailsSpendsNoGpuAndTakesTheOtherBranch() {
    example.apply("jobs/pipeline.yaml", "\"0.1\"", "\"1.5\"");

    example.job("no-go").awaitSuccess();

    assertThat(example.project().resolve("report.txt")).hasContent("The gate failed.");
    assertThat(Stream.of("full-sweep", "report"))
        .allSatisfy(
            name -> assertThat(example.job(name).awaitPhase(Phase.SKIPPED).jobs()).isEmpty());
  }

  @Test
  void anElementWisePairOfArrays() {
    example.apply("jobs/same-index.yaml");

    RunStatus status = example.job("evaluate").awaitSuccess();

    assertThat(Path.of(status.logPath().replace("%a", "2"))).content().contains("at rate 0.02");
  }

  @Test
  void buildThenTestTheWheel() {
    example.apply("jobs/test-wheel.yaml");
    example.apply("build.yaml");

    RunHandle test = example.job("test-wheel");

    assertThat(test.awaitSuccess().image().reference()).isEqualTo(Sandbox.IMAGE);
    assertThat(test.log()).contains("imported 1.3.0");
  }

  @Test
  void aDockerJobStagedToScratch() {
    example.apply("jobs/docker-staged.yaml");

    example.job("docker-staged").awaitSuccess();

    assertThat(example.project().resolve("results/0.01")).content().contains("at rate 0.01");
  }
}
