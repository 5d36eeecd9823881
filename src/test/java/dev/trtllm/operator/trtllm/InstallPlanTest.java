package dev.trtllm.operator.trtllm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.run.Scenario;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which job installs and tests a wheel, and what each way of ending means. */
class InstallPlanTest {
  private static final String SITE =
      """
      partitions:
        - {name: gpu, default: true, nodeTypes: [{cpus: 64, memory: 512G, gpus: 8, gpusByType: {h100: 8}}]}
        - {name: cpu, nodeTypes: [{cpus: 32, memory: 256G}]}
      """;
  private static final String TRACEBACK =
      """
      trtllm-operator: testing with python3 t.py
      Traceback (most recent call last):
        File "t.py", line 1, in <module>
      ImportError: %s
      Exception ignored in: <function Pool.__del__>
      Traceback (most recent call last):
        File "pool.py", line 7, in __del__
      AttributeError: no attribute 'close'
      srun: error: task 0\
      """;

  @ParameterizedTest(name = "{0} {1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {}                               | {}                              |
          {partition: cpu}                 | {}                              |
          {gpusPerNode: 0}                 | {test: []}                      |
          {gpusPerNode: 0}                 | {slurm: {gpusPerNode: 0}}       |
          {gpusPerNode: 2}                 | {slurm: {gpusPerNode: 2}}       |
          {partition: gpu}                 | {slurm: {partition: gpu}}       |
          {gpusPerNode: 0, cpusPerTask: 64} | {}                             | gres=gpu:1 cpus-per-task=2 mem=8G time=01:00:00
          {gpuType: h100, qos: high}       | {slurm: {gpusPerNode: 8}}       | gres=gpu:h100:8 qos=high
          {gpuType: h100}                  | {slurm: {timeLimit: 5h}}        | gres=gpu:h100:1 time=05:00:00
          {partition: cpu, account: lab}   | {slurm: {partition: gpu}}       | gres=gpu:1 partition=gpu account=lab
          {gpuType: h100, qos: high}       | {slurm: {partition: cpu}}       | gres=none partition=cpu
          """)
  void theTestGetsItsOwnJobOnlyIfTheCompileLacksSomething(
      String slurm, String install, String options) {
    Scenario build = compiled(build("slurm: " + slurm, "install: " + install));

    if (options != null) {
      assertThat(build.lastJob().step()).isEqualTo("Install");
      assertThat(build.request().options())
          .containsAll(Stream.of(options.split(" ")).map("--"::concat).toList());
      assertThat(build.request().options().contains("--qos=high"))
          .isEqualTo(options.contains("qos"));
      build.completes(asTheScriptWould(build));
    }
    assertThat(build.status().phase()).as(build.status().message()).isEqualTo(Phase.SUCCEEDED);
    assertThat(build.status().result().installation())
        .matches("/w/installs/packages/team/one-\\w{12}");
  }

  @ParameterizedTest(name = "{0} {1} {2}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          FAILED    | true  | 1   | Failed    | Compile
          FAILED    | true  | 139 | Failed    | Compile
          FAILED    | true  | 137 | Pending   | Install
          FAILED    | false |     | Pending   | Install
          TIMEOUT   | true  | 143 | Pending   | Install
          NODE_FAIL | false |     | Pending   | Install
          COMPLETED | true  |     | Pending   | Install
          CANCELLED | true  | 143 | Cancelled | Compile
          """)
  void troubleAfterTheWheelIsMadeNeverCostsTheWheel(
      String state, boolean installed, String testExitCode, String phase, String step) {
    Scenario build = build();
    Map<String, String> outputs = wheel(build);
    outputs.put("installation", installed ? asTheScriptWould(build).get("installation") : "");
    outputs.computeIfAbsent("testExitCode", key -> testExitCode);

    RunStatus status = build.ends(state, outputs, TRACEBACK.formatted("no symbol")).status();

    assertThat(status.phase()).hasToString(phase);
    assertThat(build.lastJob().step()).isEqualTo(step);
    assertThat(status.result().wheel()).contains("/compile-1/");
    assertThat(status.result().installation() != null).isEqualTo(installed);
    if (phase.equals("Failed")) {
      assertThat(status.reason()).isEqualTo("SmokeTestFailed");
      assertThat(status.message()).contains("code " + testExitCode + ": ImportError: no symbol.");
    }
  }

  @Test
  void aJobThatSlurmCancelsForItsMemoryLeavesTheRestToInstall() {
    Scenario build = build();

    build.ends("CANCELLED", wheel(build), "slurmstepd: error: Exceeded job memory limit");

    assertThat(build.lastJob().step()).isEqualTo("Install");
  }

  @Test
  void aCompileThatFailsHasNoResult() {
    Scenario build = build();
    Map<String, String> outputs = wheel(build);
    outputs.remove("wheelFinished");

    assertThat(build.ends("FAILED", outputs, "").status().result()).isNull();
  }

  @ParameterizedTest(name = "{0} {1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          FAILED    | ERROR: No matching distribution found for a   | InstallFailed    | requirements.txt
          FAILED    | /usr/bin/python3: No module named pip         | InstallFailed    | devel image
          FAILED    | something else                                | InstallFailed    | status.result
          FAILED    | ERROR: [Errno 122] Disk quota exceeded        | DiskFull         | quota
          FAILED    | ERROR: Network is unreachable                 | NetworkUnavailable | offline to true
          TIMEOUT   | Collecting torch                              | TimeLimit        | install.slurm.timeLimit
          COMPLETED | all is well                                   | OutcomeUnknown   | log
          """)
  void anInstallJobIsDiagnosed(String state, String log, String reason, String hint) {
    Scenario build = compiled(build("slurm: {gpusPerNode: 0}", "retryLimit: 0"));

    RunStatus status = build.ends(state, Map.of(), log).status();

    assertThat(status.reason()).isEqualTo(reason);
    assertThat(status.failure().hint()).contains(hint);
    assertThat(status.result().wheel()).isNotNull();
  }

  @Test
  void aTestIsNotRetriedForTheWordsInItsLogButAMissingDriverIsExplained() {
    Scenario build = compiled(build("slurm: {gpusPerNode: 0}"));
    Map<String, String> outputs = asTheScriptWould(build);
    outputs.put("testExitCode", "1");

    build.ends(
        "FAILED",
        outputs,
        "Connection refused\n" + TRACEBACK.formatted("libcuda.so.1: cannot open"));

    assertThat(build.status().reason()).isEqualTo("SmokeTestFailed");
    assertThat(build.status().failure().hint()).contains("install.slurm.partition");
  }

  @ParameterizedTest
  @CsvSource({
    "{}, Prepare Compile Requirements Install",
    "{test: []}, Prepare Compile Requirements"
  })
  void withoutInternetWhatPrepareDidNotBringIsInstalledOnATransferNode(
      String install, String steps) {
    Scenario build =
        Scenario.build("{source: {path: /src}, container: {runtime: None}}", "install: " + install)
            .cluster("{offline: true, transfer: {partition: mover}}")
            .reconcile()
            .completes(
                Map.of("preparedScratch", "/w/scratch/trtllm-1", "preparedRequirements", "/w/r"));
    assertThat(build.request().files().get("install-task.sh"))
        .contains("'--offline' '--prepared=/w/r'");

    build.completes(wheel(build));
    assertThat(build.request().options()).contains("--partition=mover");
    assertThat(build.request().files().get("install-task.sh")).doesNotContain("'--offline'");
    while (!build.status().hasFinished()) {
      build.completes(asTheScriptWould(build));
    }

    assertThat(build.status().phase()).isEqualTo(Phase.SUCCEEDED);
    assertThat(build.status().jobs()).extracting(JobStatus::step).containsExactly(steps.split(" "));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"build: {skipWheel: true}", "install: {slurm: {extraArgs: [--array=1-2]}}"})
  void whatCannotWorkFailsBeforeTheCompile(String spec) {
    assertThat(build(spec).status())
        .extracting(RunStatus::reason, RunStatus::jobs)
        .containsExactly("InvalidSpec", List.of());
  }

  @ParameterizedTest(name = "{0} {1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {image: /i.sqsh} | {command: [a], container: {}}                         | true
          {image: /i.sqsh} | {script: a, container: {}}                            | true
          {image: /i.sqsh} | {script: "#SBATCH --container-image=/i.sqsh\\na"}     | true
          {image: /i.sqsh} | {script: "#SBATCH --container-image=/other.sqsh\\na"} | false
          {image: /i.sqsh} | {command: [a], container: {image: /other.sqsh}}       | false
          {image: /i.sqsh} | {script: a}                                           | false
          {runtime: None}  | {script: a}                                           | true
          {runtime: None}  | {script: a, container: {runtime: None}}               | true
          {runtime: None}  | {command: [a], container: {image: /other.sqsh}}       | false
          """)
  void aLaterJobGetsThePackageOnlyWhereItWasInstalled(
      String container, String spec, boolean activated) {
    Scenario build = compiled(build("container: {image: null}", "container: " + container));
    String installation = build.status().result().installation();

    String scripts = after(build, spec).reconcile().request().files().toString();

    assertThat(scripts).contains("TRTLLM_INSTALLATION=" + installation);
    assertThat(scripts.contains("'" + installation + "/activate'")).isEqualTo(activated);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"{command: [a], container: {}} | WheelMissing", "{script: echo built} | Submitting"})
  void aRemovedInstallationIsKnownBeforeTheQueue(String spec, String reason) {
    Scenario build = compiled(build());
    String packages = build.status().result().installation() + "/requirements/site-packages";

    RunStatus status = after(build, spec).files(packages, "---\n" + packages).reconcile().status();

    assertThat(status.reason()).isEqualTo(reason);
    assertThat(status.message()).contains("cannot read " + packages);
  }

  private static Scenario build(String... spec) {
    return Scenario.build(
            Stream.concat(
                    Stream.of("{source: {path: /src}, container: {image: /i.sqsh}, install: {}}"),
                    Stream.of(spec))
                .toArray(String[]::new))
        .clusterStatus(SITE)
        .reconcile();
  }

  private static Scenario after(Scenario build, String spec) {
    return Scenario.job(spec, "{after: [{kind: TrtllmBuild, name: one}]}").beside(build);
  }

  private static Scenario compiled(Scenario build) {
    Map<String, String> outputs = wheel(build);
    outputs.putAll(asTheScriptWould(build));
    return build.completes(outputs);
  }

  private static Map<String, String> wheel(Scenario build) {
    return new HashMap<>(
        Map.of(
            "wheel",
            build.lastJob().directory() + "/dist/a.whl",
            "sha256",
            "0".repeat(64),
            "wheelFinished",
            "yes"));
  }

  /** What the job's own script reports if all goes well. */
  private static Map<String, String> asTheScriptWould(Scenario build) {
    String script = build.request().files().get("install-task.sh");
    Map<String, String> outputs = new HashMap<>();
    if (script == null) {
      return outputs;
    }
    outputs.put(
        "installation", script.replaceFirst("(?s).*?\ntrtllm_installation='([^']+)'.*", "$1"));
    if (!script.contains("\ntrtllm_test=()")) {
      outputs.put("testExitCode", "0");
    }
    return outputs;
  }
}
