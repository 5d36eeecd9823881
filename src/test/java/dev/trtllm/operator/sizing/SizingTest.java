package dev.trtllm.operator.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.run.Scenario;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What sbatch is asked for, by the real plans. */
class SizingTest {
  private static final String SITE =
      """
      partitions:
        - {name: dgx, default: true, timeLimit: "4:00:00",
           nodeTypes: [{cpus: 224, memory: 2000G, gpus: 8, gpusByType: {h100: 8}}]}
        - {name: gpu4, timeLimit: "4:00:00", nodeTypes: [{cpus: 32, memory: 62G, gpus: 4}]}
        - {name: gpu8, timeLimit: "4:00:00", nodeTypes: [{cpus: 32, memory: 62G, gpus: 8}]}
        - {name: gpu2, nodeTypes: [{cpus: 48, memory: 380G, gpus: 2, gpusByType: {a100: 2}}]}
        - {name: cpu, timeLimit: infinite, nodeTypes: [{cpus: 32, memory: 62G}]}
        - {name: fat, nodeTypes: [{cpus: 192, memory: 1500G}]}
        - {name: thin, timeLimit: "12:00:00", nodeTypes: [{cpus: 16, memory: 4G}]}
        - {name: short, timeLimit: "10:00", nodeTypes: [{cpus: 32, memory: 256G}]}
        - {name: uncounted, nodeTypes: [{cpus: 32, memory: 1M}]}
        - {name: lean, maxMemoryPerCpu: 2G, nodeTypes: [{cpus: 32, memory: 256G}]}
        - {name: whole, exclusive: true, nodeTypes: [{cpus: 32, memory: 256G}]}
        - {name: capped, qos: few-cpus, nodeTypes: [{cpus: 32, memory: 256G}]}
        - name: mixed
          nodeTypes:
            - {cpus: 4, memory: 16G}
            - {cpus: 16, memory: 128G, gpus: 2, gpusByType: {v100: 2}}
            - {cpus: 48, memory: 512G, gpus: 4, gpusByType: {a100: 4}}
            - {cpus: 256, memory: 2000G, gpus: 8, gpusByType: {h100: 8}}
      defaultAccount: lab
      limits:
        - {account: lab, qos: normal}
        - {account: lab, partition: fat, qos: normal, cpus: 40}
        - {account: student, qos: few-cpus}
        - {account: tiny, qos: normal, memory: 30G}
        - {qos: few-cpus, cpus: 6}
        - {qos: one-gpu, gpus: 1}
        - {qos: no-gpu, gpus: 0}
        - {qos: needs-gpu, minGpus: 1}
        - {qos: brief, timeLimit: "00:45:00"}
      """;

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # With GPUs and without.
          {}                                          | gres=gpu:4 cpus-per-task=112 mem=672G time=02:00:00
          {partition: gpu4}                           | gres=gpu:4 cpus-per-task=10 mem=60G time=03:00:00
          {partition: gpu8}                           | gres=gpu:4 cpus-per-task=8 mem=48G time=04:00:00
          {partition: gpu2}                           | gres=gpu:2 cpus-per-task=48 mem=288G time=02:00:00
          {partition: cpu}                            | gres=none cpus-per-task=10 mem=60G time=03:00:00
          {gpusPerNode: 0}                            | gres=none cpus-per-task=64 mem=384G time=02:00:00
          {gpusPerNode: 1}                            | gres=gpu:1 cpus-per-task=28 mem=168G time=02:00:00
          {partition: gpu8, gpusPerNode: 2}           | gres=gpu:2 cpus-per-task=2 mem=12G time=04:00:00
          {extraArgs: [-G, "h100:2"]}                 | gpus=h100:2 cpus-per-task=56 mem=336G time=02:00:00
          # Mixed nodes.
          {partition: mixed}                          | gres=gpu:4 cpus-per-task=48 mem=288G time=02:00:00
          {partition: mixed, gpuType: v100}           | gres=gpu:v100:2 cpus-per-task=16 mem=96G time=02:00:00
          {partition: mixed, gpuType: h100}           | gres=gpu:h100:4 cpus-per-task=128 mem=768G time=02:00:00
          {partition: mixed, gpusPerNode: 0}          | gres=none cpus-per-task=16 mem=96G time=02:00:00
          {partition: "gpu4,dgx"}                     | gres=gpu:4 cpus-per-task=10 mem=60G time=03:00:00
          {partition: cpu, gpuType: h100}             | gres=gpu:h100:1 time=1-06:00:00
          # Little memory, or none that Slurm counts.
          {partition: thin}                           | gres=none cpus-per-task=1 mem=4G time=12:00:00
          {partition: uncounted}                      | gres=none cpus-per-task=32 time=02:00:00
          # Each kind of limit.
          {partition: short}                          | gres=none cpus-per-task=32 mem=192G time=00:10:00
          {partition: lean}                           | gres=none cpus-per-task=30 mem=60G time=03:00:00
          {partition: whole}                          | gres=none time=02:00:00
          {partition: capped}                         | gres=none cpus-per-task=6 mem=36G time=05:00:00
          {partition: fat}                            | gres=none cpus-per-task=40 mem=240G time=02:00:00
          {qos: few-cpus}                             | gres=gpu:4 cpus-per-task=6 mem=36G time=04:00:00
          {account: student}                          | gres=gpu:4 cpus-per-task=6 mem=36G time=04:00:00
          {account: student, qos: normal}             | gres=gpu:4 cpus-per-task=112 mem=672G time=02:00:00
          {account: tiny}                             | gres=gpu:4 cpus-per-task=5 mem=30G time=04:00:00
          {qos: one-gpu}                              | gres=gpu:1 cpus-per-task=28 mem=168G time=02:00:00
          {qos: no-gpu}                               | gres=none cpus-per-task=64 mem=384G time=02:00:00
          {qos: brief}                                | gres=gpu:4 cpus-per-task=112 mem=672G time=00:45:00
          {partition: hidden}                         | gres=gpu:4 cpus-per-task=8 mem=48G time=04:00:00
          {partition: cpu, extraArgs: [--deadline=x]} | gres=none cpus-per-task=10 mem=60G time=02:00:00
          # Each way of setting CPUs or memory.
          {cpusPerTask: 20}                           | gres=gpu:4 cpus-per-task=20 mem=120G time=02:00:00
          {partition: cpu, cpusPerTask: 32}           | gres=none cpus-per-task=32 mem=62G time=03:00:00
          {partition: cpu, cpusPerTask: 64}           | gres=none cpus-per-task=64 time=02:00:00
          {partition: lean, cpusPerTask: 12}          | gres=none cpus-per-task=12 mem=24G time=08:00:00
          {memory: 100G}                              | gres=gpu:4 cpus-per-task=16 mem=100G time=02:00:00
          {partition: lean, memory: 48G}              | gres=none cpus-per-task=24 mem=48G time=04:00:00
          {memoryPerCpu: 8G}                          | gres=gpu:4 cpus-per-task=112 mem-per-cpu=8G time=02:00:00
          {partition: cpu, memoryPerCpu: 3G}          | gres=none cpus-per-task=20 mem-per-cpu=3G time=03:00:00
          {extraArgs: [--exclusive]}                  | gres=gpu:4 time=02:00:00
          {partition: hidden, extraArgs: [--exclusive]} | gres=gpu:4 time=04:00:00
          {memoryPerCpu: 3G}                          | gres=gpu:4 cpus-per-task=112 mem-per-cpu=3G time=02:00:00
          {gpusPerNode: 0, memoryPerCpu: 3G}          | gres=none cpus-per-task=64 mem-per-cpu=3G time=02:00:00
          {partition: mixed, memory: 600G}            | gres=gpu:4 cpus-per-task=100 mem=600G time=02:00:00
          {extraArgs: [--exclusive=user]}             | gres=gpu:4 cpus-per-task=112 mem=672G time=02:00:00
          {extraArgs: [--cpus-per-gpu=6]}             | gres=gpu:4 cpus-per-gpu=6 mem=144G time=02:00:00
          {extraArgs: [--mem-per-gpu=30G]}            | gres=gpu:4 cpus-per-task=20 mem-per-gpu=30G time=02:00:00
          {extraArgs: [-c, "16", --mem, "50000"]}     | gres=gpu:4 cpus-per-task=16 mem=50000 time=04:00:00
          {partition: cpu, extraArgs: [--mem=0]}      | gres=none cpus-per-task=10 mem=0 time=03:00:00
          {extraArgs: [--mincpus=16]}                 | gres=gpu:4 mem=96G time=02:00:00
          {timeLimit: 1h}                             | gres=gpu:4 cpus-per-task=112 mem=672G time=01:00:00
          """)
  void aCompileGets(String slurm, String expected) {
    assertThat(size(build("slurm: " + slurm).reconcile()))
        .containsExactlyInAnyOrder(expected.split(" "));
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SBATCH_PARTITION: cpu    | gres=none cpus-per-task=10 mem=60G time=03:00:00
          SBATCH_QOS: few-cpus     | gres=gpu:4 cpus-per-task=6 mem=36G time=04:00:00
          SBATCH_ACCOUNT: tiny     | gres=gpu:4 cpus-per-task=5 mem=30G time=04:00:00
          SBATCH_MEM_PER_NODE: 96G | gres=gpu:4 cpus-per-task=16 time=02:00:00
          SBATCH_MEM_PER_CPU: 8G   | gres=gpu:4 cpus-per-task=112 time=02:00:00
          SBATCH_CPUS_PER_GPU: "8" | gres=gpu:4 mem=192G time=02:00:00
          SBATCH_GRES: "gpu:1"     | cpus-per-task=28 mem=168G time=02:00:00
          SBATCH_TIMELIMIT: "180"  | gres=gpu:4 cpus-per-task=112 mem=672G
          SBATCH_EXCLUSIVE: ""     | gres=gpu:4 time=02:00:00
          """)
  void aVariableOfTheLoginIsNeverOverridden(String variable, String expected) {
    Scenario build = build("").clusterStatus(SITE + "sbatchVariables: {" + variable + "}");

    assertThat(size(build.reconcile())).containsExactlyInAnyOrder(expected.split(" "));
  }

  @Test
  void theLoginsGpusAreNotSpentOnAnImport() {
    Scenario build =
        build("container: {runtime: Enroot, image: 'example.org/a:1'}")
            .clusterStatus(SITE + "sbatchVariables: {SBATCH_GRES: 'gpu:8'}");

    assertThat(size(build.reconcile())).contains("gres=none");
  }

  @Test
  void compileJobsSetsTheSize() {
    assertThat(size(build("build: {compileJobs: 20}").reconcile()))
        .contains("cpus-per-task=20", "mem=120G");
  }

  @Test
  void theResourceWinsOverCompileWhichWinsOverDefaults() {
    Scenario build =
        build("slurm: {cpusPerTask: 9}")
            .cluster(
                """
                compile: {partition: cpu, gpusPerNode: 0, cpusPerTask: 2}
                defaults: {slurm: {partition: dgx, gpusPerNode: 8, timeLimit: 5h}}
                """)
            .reconcile();

    assertThat(build.request().options()).contains("--partition=cpu");
    assertThat(size(build))
        .containsExactlyInAnyOrder("gres=none", "cpus-per-task=9", "mem=54G", "time=05:00:00");
  }

  @Test
  void aManifestThatSetsAllGetsTheOptionsOfTheFirstRelease() {
    Scenario build =
        build("slurm: {cpusPerTask: 16, memory: 128G, gpusPerNode: 2, timeLimit: 3h}").reconcile();

    assertThat(build.request().options())
        .containsExactly(
            "--nodes=1",
            "--ntasks=1",
            "--output=" + build.lastJob().directory() + "/slurm.log",
            "--open-mode=append",
            "--export=ALL",
            "--time=03:00:00",
            "--gres=gpu:2",
            "--cpus-per-task=16",
            "--mem=128G",
            "--job-name=trtllm-compile.alice");
    assertThat(build.lastJob().request())
        .isEqualTo(
            new JobStatus.Request(
                16,
                "128G",
                2,
                "03:00:00",
                "The operator chose nothing, because all of it is set.",
                null));
  }

  @Test
  void aChoiceHoldsThoughTheClusterChanges() {
    Scenario build = build("").reconcile();
    List<String> chosen = size(build);

    assertThat(size(build.clusterStatus("{}").reconcile())).isEqualTo(chosen);
  }

  @Test
  void aJobOfTheFirstReleaseKeepsItsRequestThroughRetries() {
    Scenario build = build("").reconcile().withoutInput("size").reconcile();
    assertThat(size(build)).containsExactlyInAnyOrder("gres=gpu:4", "time=02:00:00");

    assertThat(size(build.ends("PREEMPTED", Map.of(), "")))
        .containsExactlyInAnyOrder("gres=gpu:4", "time=02:00:00");
    assertThat(build.lastJob().attempt()).isEqualTo(2);
  }

  @ParameterizedTest(name = "{0} {1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {}                                     | {}               | gres=none cpus-per-task=8 mem=32G time=02:00:00
          {}                                     | {qos: needs-gpu} | gres=gpu:1 cpus-per-task=8 mem=32G time=02:00:00
          {partition: cpu}                       | {qos: needs-gpu} | gres=none cpus-per-task=8 mem=32G time=02:00:00
          {}                                     | {qos: few-cpus}  | gres=none cpus-per-task=6 mem=24G time=02:00:00
          {partition: thin}                      | {}               | gres=none cpus-per-task=1 mem=4G time=02:00:00
          {partition: short}                     | {}               | gres=none cpus-per-task=8 mem=32G time=00:10:00
          {memory: 200G, timeLimit: 3h}          | {}               | gres=none cpus-per-task=8 mem=200G time=03:00:00
          """)
  void anImportGets(String transfer, String slurm, String expected) {
    Scenario build =
        build("container: {runtime: Enroot, image: 'example.org/a:1'}", "slurm: " + slurm)
            .cluster("transfer: " + transfer)
            .reconcile();

    assertThat(build.lastJob().step()).isEqualTo("Import");
    assertThat(size(build)).containsExactlyInAnyOrder(expected.split(" "));
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {}                                                  |
          {slurm: {cpusPerTask: 8, timeLimit: 2h}}            |
          {slurm: {cpusPerTask: 1}}                           | 1 compiler for 04:00:00
          {slurm: {cpusPerTask: 32, memory: 16G}}             | 2 compilers for 04:00:00
          {slurm: {cpusPerTask: 8, timeLimit: 1h}}            | 8 compilers for 01:00:00
          {slurm: {partition: short}}                         | Set slurm.partition or slurm.qos
          {slurm: {memory: 64G}, build: {compileJobs: 32}}    | 32 would share 64G
          """)
  void aRequestThatLooksTooSmallIsWarnedOfBeforeItIsSubmitted(String spec, String words) {
    Scenario build = build(spec).reconcile();

    if (words == null) {
      assertThat(build.lastJob().warning()).isNull();
    } else {
      assertThat(build.status().message()).contains("looks too small", words);
    }
  }

  @Test
  void theNoteSaysWhy() {
    assertThat(build("slurm: {partition: gpu4}").reconcile().lastJob().request().note())
        .isEqualTo(
            "The GPUs are the default, though a compile needs none. On a node of gpu4, with 32 CPUs"
                + " and 62G, there is room for 10 compilers of 6 GiB. The time limit is above the"
                + " default of 2 hours, so that the work fits.");
    assertThat(build("slurm: {qos: few-cpus}").reconcile().lastJob().request().note())
        .contains("the account and QoS allow 6 compilers", "No longer time");
  }

  @Test
  void nativeIsRefusedWhereTheBuildWouldGetNoGpu() {
    assertThat(
            build("slurm: {partition: cpu}", "build: {cudaArchitectures: [native]}")
                .reconcile()
                .status()
                .reason())
        .isEqualTo("InvalidSpec");
  }

  static Scenario build(String... spec) {
    return Scenario.build(
            Stream.concat(
                    Stream.of("{source: {path: /src}, container: {runtime: None}}"),
                    Stream.of(spec))
                .toArray(String[]::new))
        .clusterStatus(SITE);
  }

  static List<String> size(Scenario run) {
    return run.request().options().stream()
        .map(option -> option.substring(2))
        .filter(option -> option.matches("(gres|gpus|cpus-per|mem|time).*"))
        .toList();
  }
}
