package dev.trtllm.operator.cli.submit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.cli.core.Manifests;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

/** Which of a build and its job each flag goes to. */
class JobAfterBuildTest {
  private final JobAfterBuild pair =
      JobAfterBuild.installing(
          Manifests.ofBuild(), Manifests.ofCommand(List.of("pytest", "-k", "")));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --gpus 8 -t 5m -p gpu -e A=1         | {} | {slurm: {gpusPerNode: 8, timeLimit: 5m, partition: gpu}, env: [{name: A, value: '1'}]}
          --mount /data --set retryLimit=1     | {} | {container: {mounts: [/data]}, retryLimit: 1}
          --arch 90 --image /i --hold          | {build: {cudaArchitectures: ['90']}, container: {image: /i}, hold: true} | {}
          --install --set build.nvtx=true      | {build: {nvtx: true}} | {}
          --set install.test=[true]            | {install: {test: [true]}} | {}
          --cluster c --account a              | {clusterName: c, slurm: {account: a}} | {clusterName: c, slurm: {account: a}}
          --runtime docker                     | {container: {runtime: Docker}} | {container: {runtime: Docker}}
          --set ttlSecondsAfterFinished=9      | {ttlSecondsAfterFinished: 9} | {ttlSecondsAfterFinished: 9}
          """)
  void theJobGetsItsSizeAndTheBuildWhatToBuild(String flags, String build, String job) {
    apply(flags);

    assertThat(pair.build().get("spec"))
        .isEqualTo(yaml("{install: {test: []}}").setAll(yaml(build)));
    assertThat(pair.job().get("spec"))
        .isEqualTo(yaml("{command: [pytest], args: [-k, ''], container: {}}").setAll(yaml(job)));
  }

  @ParameterizedTest
  @CsvSource({"--install=false, Leave out --install=false", "--source /s, does not go with"})
  void contradictionsAreRefused(String flags, String message) {
    assertThatThrownBy(() -> apply(flags)).hasMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          pytest tests                       | true
          '  # no srun is needed'            | true
          time srun python3 x.py             | false
          '#SBATCH --container-image=/i'     | false
          """)
  void aScriptRunsInTheContainerUnlessItStartsItsOwnTasks(String line, boolean contained) {
    ObjectNode job = yaml("{spec: {}}");
    job.withObject("/spec").put("script", "#!/bin/bash\n" + line + "\n");

    JobAfterBuild.installing(Manifests.ofBuild(), job);

    assertThat(job.get("spec").has("container")).isEqualTo(contained);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          srun --container-image=/release pytest            | -t 1h          | true
          '#SBATCH --container-image=/release'              | -t 1h          | true
          srun bash -c '. $TRTLLM_INSTALLATION/activate; x' | -t 1h          | false
          srun pytest                                       | --runtime none | false
          pytest                                            | -t 1h          | false
          """)
  void aScriptThatWouldMissTheWheelGetsAWarning(String line, String flags, boolean warned) {
    ObjectNode job = yaml("{spec: {}}");
    job.withObject("/spec").put("script", "#!/bin/bash\n" + line + "\n");
    JobAfterBuild scripted = JobAfterBuild.installing(Manifests.ofBuild(), job);

    CommandLine.populateCommand(new SpecFlags(), flags.split(" ")).applyTo(scripted, true);

    assertThat(scripted.warning().isPresent()).isEqualTo(warned);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          -t 1h                     | {}                      | 1
          -p cpu                    | {}                      |
          -t 1h                     | {partition: cpu}        |
          -p gpu                    | {partition: cpu}        | 1
          --gpus 0                  | {}                      | 0
          --set slurm.gres=shard:1  | {}                      |
          -t 1h                     | {gpusPerNode: 4}        |
          -t 1h                     | {extraArgs: [--gpus=2]} |
          """)
  void aCommandGetsOneGpuWhereNobodyHasChosenAndThereIsOne(
      String flags, String defaults, Integer gpus) {
    apply(flags);

    pair.defaultToOneGpu(
        new KubernetesSerialization()
            .unmarshal(
                """
                spec: {ssh: {host: h, user: u}, workDir: /w, defaults: {slurm: %s}}
                status: {partitions: [{name: gpu, default: true, gpusPerNode: 8}, {name: cpu}]}
                """
                    .formatted(defaults),
                SlurmCluster.class));

    assertThat(pair.job().at("/spec/slurm/gpusPerNode").numberValue()).isEqualTo(gpus);
  }

  @Test
  void theNewBuildTakesThePlaceOfTheOneThatGaveTheWheel() {
    ObjectNode job =
        yaml(
            "{spec: {after: [{name: data}, {kind: TrtllmBuild, name: a}, {kind: TrtllmBuild, name:"
                + " b}]}}");

    new JobAfterBuild(Manifests.ofBuild(), job).link("new");

    assertThat(job.findValuesAsText("name")).containsExactly("data", "new", "b");
  }

  private void apply(String flags) {
    CommandLine.populateCommand(new SpecFlags(), flags.split(" ")).applyTo(pair, true);
  }

  private static ObjectNode yaml(String text) {
    return (ObjectNode) Manifests.value("test", text);
  }
}
