package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a container inherits from a login that has modules and Conda. pyxis is a stand-in. */
class LoginEnvironmentIT {
  private final Tenant tenant = Tenant.shared();
  private final String cluster = Sandbox.unique("login");
  private final Workspace space = Workspace.create();

  @BeforeEach
  void createCluster() {
    // These stand for programs that a module provides, and that do not start without its libraries.
    for (String program : List.of("srun", "apptainer")) {
      Sandbox.write(
              space.root().resolve("module/" + program),
              """
              #!/bin/bash
              [[ $LD_LIBRARY_PATH == /of-login/lib ]] || exit 127
              exec "$(PATH=${PATH#*:} type -P %s)" "$@"
              """
                  .formatted(program))
          .toFile()
          .setExecutable(true);
    }
    tenant.cluster(
        cluster,
        """
        setup: |
          export CC=/of-login/cc CXX=/of-login/c++ CXXFLAGS=-f/of-login CPATH=/of-login CUDA_HOME=/of-login
          export PYTHONPATH=/of-login CONDA_PREFIX=/of-login VIRTUAL_ENV=/of-login CMAKE_PREFIX_PATH=/of-login
          export LD_LIBRARY_PATH=/of-login/lib LD_RUN_PATH=/of-login LOADEDMODULES=/of-login BASH_ENV=/of-login
          export NCCL_DEBUG=WARN ftp_proxy=http://127.0.0.1:9 HF_HOME='/a,b c'
          module() { echo /of-login; }; export -f module
          PATH=%s/module:$PATH
        """
            .formatted(space.root()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"Enroot", "Apptainer"})
  void aCommandGetsTheImagesToolchainAndTheJobsSettings(String runtime) {
    RunHandle job =
        tenant.job(
            "clusterName: " + cluster,
            container(runtime),
            "slurm: {gpusPerNode: 1}",
            "env: [{name: CC, value: clang}, {name: LD_LIBRARY_PATH, value: /mine}]",
            "command: [env]");
    RunHandle plain = tenant.job("clusterName: " + cluster, container(runtime), "command: [env]");

    String id = job.awaitSuccess().jobId();
    plain.awaitSuccess();

    assertThat(job.log() + plain.log())
        .doesNotContain("/of-login")
        .doesNotContainPattern("\nPATH=.*/module:");
    assertThat(job.log().lines())
        .contains("CC=clang", "LD_LIBRARY_PATH=/mine", "SANDBOX_IMAGE_VARIABLE=image")
        .contains("NCCL_DEBUG=WARN", "ftp_proxy=http://127.0.0.1:9", "HF_HOME=/a,b c")
        .contains("SLURM_JOB_ID=" + id, "SLURM_PROCID=0")
        .anyMatch(line -> line.matches("CUDA_VISIBLE_DEVICES=\\d"))
        .anyMatch(line -> line.startsWith("MASTER_PORT="));
  }

  @ParameterizedTest
  @ValueSource(strings = {"Enroot", "Apptainer"})
  void aBuildUsesTheImagesCompiler(String runtime) {
    tenant.build(space.build(), "clusterName: " + cluster, container(runtime)).awaitSuccess();
  }

  @Test
  void withoutAContainerTheLoginIsTheToolchain() {
    RunHandle job = tenant.job("clusterName: " + cluster, "command: [env]");

    job.awaitSuccess();
    assertThat(job.log()).contains("\nCXX=/of-login/c++\n", "BASH_FUNC_module");
  }

  private static String container(String runtime) {
    return "container: {runtime: %s, image: '%s'}".formatted(runtime, Sandbox.IMAGE);
  }
}
