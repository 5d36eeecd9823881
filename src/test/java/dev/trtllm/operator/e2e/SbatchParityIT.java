package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs scripts under plain sbatch and as SlurmJobs. Slurm's record, the files and the outcome must
 * be the same, except where docs/jobs.md lists a difference.
 */
@Tag("both-slurms")
class SbatchParityIT {
  private static final Path CASES =
      Path.of("src/test/resources/dev/trtllm/operator/e2e/sbatch-parity");

  /** What every case starts with, after its interpreter line. A racing case is an array of 20. */
  private static final String COMMON = "#SBATCH --partition=cpu --mem=200M --output=out\n";

  private static final String REFUSED = "are refused";
  private static final String CONTAINER = "With `#SBATCH --container-image`";

  @TestFactory
  Stream<DynamicTest> aScriptBehavesAsUnderSbatch() throws IOException {
    return cases(
        "same",
        (script, twins) -> {
          SbatchTwins.Result plain = twins.plain();
          SbatchTwins.Result ours = twins.ours();

          assertThat(plain.text()).contains(expected(script, "both"));
          assertThat(ours.files().keySet()).isEqualTo(plain.files().keySet());
          plain
              .files()
              .forEach(
                  (name, text) ->
                      assertThat(ours.files().get(name).lines().toList())
                          .as(name)
                          .containsExactlyElementsOf(text.lines().toList()));
          assertThat(ours.records()).containsExactlyElementsOf(plain.records());
          assertThat(plain.records())
              .allSatisfy(
                  record ->
                      assertThat(record)
                          .contains("JobState=" + stateOf(twins.job().status().phase())));
          if (script.contains("# excerpt:")) {
            assertThat(twins.job().status().failure().excerpt())
                .contains(expected(script, "excerpt"));
          }
        });
  }

  @TestFactory
  Stream<DynamicTest> aScriptDiffersAsTheManualSays() throws IOException {
    return cases(
        "different",
        (script, twins) -> {
          String plain =
              twins.plainAnswer().status() == 0
                  ? twins.plain().text()
                  : twins.plainAnswer().output();
          String ours = twins.ours().text();

          assertThat(plain)
              .contains(expected(script, "sbatch"))
              .doesNotContain(expected(script, "here"));
          assertThat(ours)
              .contains(expected(script, "here"))
              .doesNotContain(expected(script, "sbatch"));
        });
  }

  @Test
  void eachDifferenceInTheManualIsACase() throws IOException {
    List<String> tested = new ArrayList<>(List.of(REFUSED, CONTAINER));
    scripts("different")
        .values()
        .forEach(script -> tested.addAll(List.of(expected(script, "manual"))));
    String list =
        Sandbox.read(Path.of("docs/jobs.md"))
            .split("### Differences from sbatch\n", -1)[1]
            .split("\n#", -1)[0];
    List<String> listed =
        Stream.of(list.split("\n- ", -1))
            .skip(1)
            .map(item -> item.replaceAll("\\s+", " "))
            .toList();

    assertThat(listed).allSatisfy(item -> assertThat(tested).as(item).anyMatch(item::contains));
    assertThat(tested)
        .allSatisfy(words -> assertThat(listed).as(words).anyMatch(item -> item.contains(words)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"hetjob", "--wait", "--hold", "--clusters=all"})
  void whatCouldNotBeTrackedIsRefused(String option) {
    String script = "#!/bin/sh\n#SBATCH -N1\n#SBATCH " + option + "\n#SBATCH -N1\ntrue\n";

    Program plain = Program.withInput(script, "sbatch", "--test-only");

    assertThat(plain.status()).as(plain.output()).isZero();
    assertThat(
            Tenant.shared()
                .job("script: " + Yaml.json(script))
                .awaitFailure("InvalidSpec")
                .message())
        .contains(option);
  }

  @Test
  void aScriptInAContainerReadsTheWheelOfTheBuildBeforeIt() {
    RunHandle build =
        Tenant.shared().build(Workspace.create().build(), "clusterName: " + SbatchTwins.CLUSTER);
    String script =
        "#SBATCH --container-image="
            + Sandbox.IMAGE
            + "\ntest -e /etc/sandbox-image && sha256sum <$TRTLLM_WHEEL && ! touch $TRTLLM_WHEEL";

    RunHandle job =
        Tenant.shared()
            .job(
                "{clusterName: %s, after: [{kind: TrtllmBuild, name: %s}]}"
                    .formatted(SbatchTwins.CLUSTER, build.name()),
                "script: " + Yaml.json(script));

    job.awaitSuccess();
    assertThat(job.log()).contains(build.status().result().sha256());
  }

  @Test
  void withoutAWorkingDirAJobStartsInAnEmptyDirectoryOfItsOwn() {
    String script =
        "#SBATCH -o logs/%j\n"
            + "ls -A; mkdir outputs starts script; touch receipt; echo $SLURM_SUBMIT_DIR";
    RunHandle job = Tenant.shared().job("script: " + Yaml.json(script));
    RunHandle command = Tenant.shared().job("command: [mkdir, outputs]");

    JobStatus ran = job.awaitSuccess().jobs().get(0);

    assertThat(job.log()).isEqualTo("logs\n" + ran.directory() + "/work\n");
    assertThat(Path.of(ran.directory(), "attempt")).content().contains("format=2");
    assertThat(Path.of(command.awaitSuccess().jobs().get(0).directory(), "work/outputs"))
        .isDirectory();
  }

  @Test
  void torchrunJobsOnOneNodeGetPortsOfTheirOwn() {
    String tasks = "{array: {indices: 0-1}, slurm: {partition: cpu}}";
    List<RunHandle> jobs =
        List.of(
            Tenant.shared().job("command: [printenv, PET_MASTER_PORT]", tasks),
            Tenant.shared().job("script: 'printenv PET_MASTER_PORT # as torchrun does'", tasks));

    List<String> logs = jobs.stream().map(job -> job.awaitSuccess().logPath()).toList();

    assertThat(
            logs.stream()
                .flatMap(
                    log ->
                        Stream.of("0", "1")
                            .map(task -> Sandbox.read(Path.of(log.replace("%a", task))))))
        .doesNotHaveDuplicates()
        .allMatch(port -> port.matches("2[0-8]\\d{3}\n"));
  }

  /** Starts them all before it waits for any. */
  private static Stream<DynamicTest> cases(String kind, BiConsumer<String, SbatchTwins> check)
      throws IOException {
    List<DynamicTest> tests = new ArrayList<>();
    scripts(kind)
        .forEach(
            (name, script) -> {
              String common = script.contains("# no common options") ? "" : COMMON;
              SbatchTwins twins =
                  SbatchTwins.start(script.replaceFirst("\n", "\n" + common).replace("%CR%", "\r"));
              tests.add(DynamicTest.dynamicTest(name, () -> check.accept(script, twins)));
            });
    return tests.stream();
  }

  private static Map<String, String> scripts(String kind) throws IOException {
    try (Stream<Path> files = Files.list(CASES.resolve(kind))) {
      return new TreeMap<>(
          files.collect(Collectors.toMap(file -> file.getFileName().toString(), Sandbox::read)));
    }
  }

  /** A case says what it expects in comments such as "# both: JobState=FAILED". */
  private static String[] expected(String script, String label) {
    String[] texts =
        Pattern.compile("(?m)^# " + label + ": (.*)$")
            .matcher(script)
            .results()
            .map(found -> found.group(1).replace("\\n", "\n"))
            .toArray(String[]::new);
    assertThat(texts).as("lines of '# %s:'", label).isNotEmpty();
    return texts;
  }

  private static String stateOf(Phase phase) {
    return phase == Phase.SUCCEEDED ? "COMPLETED" : phase.toString().toUpperCase(Locale.ROOT);
  }
}
