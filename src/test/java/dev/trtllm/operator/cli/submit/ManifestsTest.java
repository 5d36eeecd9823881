package dev.trtllm.operator.cli.submit;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.cli.core.Manifests;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

/** The manifests that flags, files and earlier runs become. */
class ManifestsTest {
  private static final String SAVED =
      """
      kind: TrtllmBuild
      metadata:
        name: ada
        namespace: team
        uid: 1-2-3
        resourceVersion: "9"
        finalizers: [trtllm-operator.dev/slurm-jobs]
        labels: {team: a, app.kubernetes.io/managed-by: Helm}
        annotations: {trtllm-operator.dev/run-id: 0123456789ab, trtllm-operator.dev/abandon: "true"}
      spec: {source: {git: {url: u}}, cancel: true, hold: true, slurm: {memoryPerCpu: 4G, qos: high}, env: [{name: A, value: old}, {name: B, value: kept}]}
      status: {phase: Cancelled}
      """;

  @Test
  void aRerunKeepsTheWorkButNothingThatTiesItToTheEarlierRun() {
    ObjectNode again = Manifests.rerunOf((ObjectNode) yaml(SAVED));

    assertThat(again.fieldNames())
        .toIterable()
        .containsExactlyInAnyOrder("apiVersion", "kind", "metadata", "spec");
    assertThat(again.get("metadata"))
        .isEqualTo(
            yaml(
                "{generateName: ada-, namespace: team, labels: {team: a}, annotations:"
                    + " {trtllm-operator.dev/rerun-of: ada}}"));
    assertThat(again.get("spec").fieldNames())
        .toIterable()
        .containsExactlyInAnyOrder("source", "slurm", "env");
  }

  @Test
  void theNamesOfRerunsOfRerunsDoNotGrow() {
    ObjectNode second = Manifests.rerunOf((ObjectNode) yaml(SAVED));
    second.withObjectProperty("metadata").put("name", "ada-x1y2z");

    assertThat(Manifests.rerunOf(second).at("/metadata/generateName").asText()).isEqualTo("ada-");
  }

  @Test
  void aSavedResourceDoesNotAdoptItsOldRun() {
    assertThat(Manifests.parse("---\n" + SAVED + "---\n", "file"))
        .singleElement()
        .asString()
        .contains("ada")
        .doesNotContain("run-id", "uid", "status");
  }

  @Test
  void flagsDisplaceWhatTheyExcludeAndKeepTheRest() {
    ObjectNode manifest = Manifests.rerunOf((ObjectNode) yaml(SAVED));

    CommandLine.populateCommand(
            new SpecFlags(),
            "--source",
            "/src",
            "--memory",
            "8G",
            "-e",
            "A=1=2",
            "--account",
            "012345",
            "--set",
            "slurm.qos=null",
            "--set",
            "build.nvtx=true")
        .applyTo(manifest, false);

    assertThat(manifest.get("spec"))
        .isEqualTo(
            yaml(
                "{source: {path: /src}, slurm: {memory: 8G, account: '012345'}, build: {nvtx:"
                    + " true}, env: [{name: B, value: kept}, {name: A, value: 1=2}]}"));
  }

  @Test
  void aMountReplacesTheOneOnItsTarget() {
    ObjectNode manifest =
        (ObjectNode) yaml("{spec: {container: {mounts: ['/old:/data/:ro', /kept, /same]}}}");

    CommandLine.populateCommand(new SpecFlags(), "--mount", "/new:/data", "--mount", "/same")
        .applyTo(manifest, false);

    assertThat(manifest.at("/spec/container/mounts"))
        .isEqualTo(yaml("[/kept, '/new:/data', /same]"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {script: x}         |            | stored in SlurmJob test. To run a file
          {script: x}         | /not/here  | stored in SlurmJob test. To run a file
          {script: x}         | /dev/zero  | stored in SlurmJob test. To run a file
          {scriptPath: /a.sh} |            | /a.sh as that file is on the cluster
          """)
  void aRerunSaysWhichScriptRunsThoughNoFileCanBeCompared(String spec, String file, String words) {
    ObjectNode manifest = Manifests.of("SlurmJob", (ObjectNode) yaml(spec));
    if (file != null) {
      manifest.withObject("/metadata/annotations").put(Api.SCRIPT_FILE, file);
    }

    assertThat(
            RerunCommand.whichScript(manifest, new RunName(RunKind.SLURM_JOB, "test"))
                .orElseThrow())
        .contains(words);
  }

  private static JsonNode yaml(String text) {
    return Manifests.value("test", text);
  }

  @ParameterizedTest
  @CsvSource({
    "https://a.example/one.git, https://a.example/fork/two.git, token",
    "git@a.example:one.git, git@a.example:two.git, token",
    "https://a.example/one.git, https://b.example/one.git, ''",
    "https://a.example/one.git, https://a.example.org/one.git, ''",
    "https://a.example/one.git, ssh://git@a.example/one.git, ''",
    "git@a.example:one.git, git@b.example:one.git, ''"
  })
  void gitCredentialsAreKeptOnlyForTheSameServer(String before, String flag, String secret) {
    ObjectNode build = (ObjectNode) Manifests.value("build", "{kind: TrtllmBuild}");
    build.withObject("/spec/source/git").put("url", before).put("secretName", "token");

    CommandLine.populateCommand(new SpecFlags(), "--git", flag).applyTo(build, false);

    assertThat(build.at("/spec/source/git/url").asText()).isEqualTo(flag);
    assertThat(build.at("/spec/source/git/secretName").asText()).isEqualTo(secret);
  }
}
