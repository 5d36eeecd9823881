package dev.trtllm.operator.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.e2e.RunHandle;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a cluster has free, and how much of its share a job used. */
@Tag("both-slurms")
class PluginCapacityIT {
  private final Tenant tenant = Tenant.shared();
  private final Caller caller = Caller.in(tenant);
  private final String name = Sandbox.unique("idle");

  @Test
  void aJobShowsInTheCapacityAndThenHowLittleItUsed() throws IOException {
    Path gate = caller.home().resolve("gate");
    RunHandle job =
        tenant.namedJob(
            name,
            """
            {command: [bash, -c, 'until [[ -e %s ]]; do sleep 0.5; done'],
             slurm: {tasksPerNode: 2, cpusPerTask: 4, memory: 8G, gpusPerNode: 1, gpuType: a100_3g.20gb}}
            """
                .formatted(gate));
    RunHandle later =
        tenant.job(
            "command: ['true']",
            "array: {indices: 1-3}",
            "slurm: {extraArgs: [--begin=now+1hour]}");
    job.awaitPhase(Phase.RUNNING);
    later.awaitReason("BeginTime");

    // Other tests use the cluster too, so these are bounds.
    JsonNode batch =
        new ObjectMapper()
            .readTree(caller.run("capacity", "-o", "json").succeeded().out())
            .at("/partitions/0");
    String screen = caller.run("capacity").succeeded().out();
    later.edit("cancel: true");
    Sandbox.write(gate, "");

    assertThat(batch.path("name").asText()).isEqualTo("batch");
    assertThat(batch.at("/gpus/h100/total").asInt()).isEqualTo(12);
    assertThat(batch.at("/gpus/a100_3g.20gb/free").asInt(-1)).isBetween(0, 3);
    assertThat(batch.at("/cpus/free").asInt(-1)).isBetween(0, 56);
    assertThat(batch.at("/waiting/jobs").asInt() - batch.at("/waiting/eligible").asInt())
        .isGreaterThanOrEqualTo(3);
    assertThat(screen)
        .containsPattern("batch \\(default\\) +4:00:00 +\\d/2 +\\d+/64 +\\d/4 +a100_3g.20gb")
        .contains("under account research")
        .containsPattern("QoS one-submit +MaxSubmitPU 1");
    assertThat(caller.run("__complete", "capacity", "--cluster", "defa").out())
        .startsWith("default\n");

    job.awaitSuccess();
    Sandbox.eventually("accounting has measured it")
        .until(() -> job.status().jobs().get(0).usage() != null);

    assertThat(caller.run("status", name).succeeded().out())
        .containsPattern("CPU \\d+% of 8 CPUs, memory \\d+% of 8.0 GiB a node")
        .contains("kubectl trtllm rerun job/" + name + " --cpus 1 --memory 1G");
  }
}
