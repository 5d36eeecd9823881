package dev.trtllm.operator.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import dev.trtllm.operator.e2e.Workspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Starting, steering and showing runs. */
class PluginRunIT {
  private final Tenant tenant = Tenant.shared();
  private final Caller caller = Caller.in(tenant);
  private final String name = Sandbox.unique("run");

  @Test
  void aFailedBuildIsExplainedThenRerunCleanAndItsWheelFetched() throws IOException {
    Workspace space = Workspace.create();
    space.breakSource();

    Caller.Result failed =
        caller
            .run(
                "run",
                "--name",
                name,
                "--source",
                space.source().toString(),
                "--image",
                Sandbox.IMAGE,
                "--mount",
                space.root().toString(),
                "--arch",
                "90",
                "--gpus",
                "0",
                "-e",
                "MINIATURE_LEDGER=" + space.ledgerFile(),
                "--follow")
            .exited(Exit.FAILED);

    assertThat(failed.out()).isEqualTo(tenant.findBuild(name).log());
    assertThat(caller.run("status", name).succeeded().out())
        .contains("Failed (CompileError)", "undeclared", "kubectl trtllm rerun build/" + name);
    assertThat(caller.run("download", name).refusal(Exit.NOT_FOUND))
        .contains("has no wheel: it is Failed");

    Files.delete(space.source().resolve("cpp/tensorrt_llm/common/broken.cpp"));
    Caller.Result passed =
        caller.run("rerun", name, "--name", name + "-again", "--clean", "--follow").succeeded();

    RunStatus.Result result = tenant.findBuild(name + "-again").status().result();
    assertThat(space.ledger()).hasSize(2).last().asString().contains("--clean", "-a 90");
    assertThat(passed.err())
        .contains(result.sha256(), "kubectl trtllm download build/" + name + "-again");
    Path wheel =
        Path.of(
            caller
                .run("download", name + "-again", "-o", caller.home().resolve("dist").toString())
                .succeeded()
                .out()
                .strip());
    assertThat(wheel).hasSameBinaryContentAs(Path.of(result.wheel()));
  }

  @Test
  void aDryRunPrintsWhatTheOperatorThenSubmitsAndNoSecret() {
    tenant.cluster("default").awaitReady();
    tenant.secret(name, Map.of("token", "s3cret-value"));
    String[] run = {
      "run",
      caller.script("train.sbatch", "#SBATCH --time=7\necho \"got $1\""),
      "--name",
      name,
      "--gpus",
      "1",
      "--set",
      "env=[{name: TOKEN, valueFrom: {secretKeyRef: {name: " + name + ", key: token}}}]",
      "--dry-run",
      "--",
      "--two words"
    };

    String plan = caller.run(run).succeeded().out();

    assertThat(plan)
        .contains("values not shown: TOKEN", "Slurm accepts it. Estimated start")
        .doesNotContain("s3cret-value");
    assertThat(tenant.findJob(name).resource().get()).isNull();
    assertThat(Program.output("squeue", "--noheader", "--states=all", "--name=" + name)).isEmpty();

    assertThat(
            caller
                .run(
                    Stream.of(run)
                        .map(word -> word.replace("--dry-run", "--follow"))
                        .toArray(String[]::new))
                .succeeded()
                .out())
        .isEqualTo("got --two words\n");
    RunStatus status = tenant.findJob(name).status();
    String directory = status.jobs().get(0).directory();
    String planned =
        withoutMarkers(plan.replaceAll(name + "-[0-9a-f]{12}", name + "-" + status.runId()));
    for (String file : List.of("job.sh", "step.sh", "script")) {
      assertThat(planned)
          .contains(
              directory
                  + "/"
                  + file
                  + " <==\n"
                  + withoutMarkers(Sandbox.read(Path.of(directory, file))));
    }
    String sbatch =
        planned.lines().filter(line -> line.startsWith("sbatch ")).findFirst().orElseThrow();
    Sandbox.eventually("accounting has the job")
        .untilAsserted(
            () ->
                assertThat(
                        Program.output(
                            "sacct",
                            "--noheader",
                            "--allocations",
                            "--parsable2",
                            "--jobs=" + status.jobId(),
                            "--format=SubmitLine"))
                    .isEqualTo(sbatch));
  }

  @Test
  void aDryRunSurveysTheSourceAndAsksSlurmAboutTheCompileToo() {
    tenant.cluster("default").awaitReady();
    assertThat(
            caller
                .run(
                    "run",
                    "--source",
                    Sandbox.variable("SANDBOX_SOURCE"),
                    "--image",
                    Sandbox.IMAGE,
                    "--dry-run")
                .succeeded()
                .out())
        .containsSubsequence(
            "In partition batch, step Compile would ask for",
            "4 GPUs",
            "Slurm accepts it",
            "task.sh <==",
            "--gres=gpu:4");
    assertThat(caller.run("run", "--source", "/no/such/source", "--dry-run").refusal(Exit.FAILED))
        .contains("SourceNotFound");
    assertThat(
            caller
                .run(
                    "run",
                    "--git",
                    Sandbox.variable("SANDBOX_GIT_URL"),
                    "-p",
                    "nowhere",
                    "--dry-run")
                .exited(Exit.FAILED)
                .out())
        .containsSubsequence(
            "step Fetch would ask for",
            "Slurm accepts it",
            "In partition nowhere, step Compile would ask for",
            "Slurm refuses it: invalid partition",
            "job.sh <==");
  }

  @Test
  void aRerunAfterAnotherBuildGetsItsWheelAndSaysWhichScriptRuns() {
    for (String build : List.of("-one", "-two")) {
      caller
          .run(
              "run",
              "--name",
              name + build,
              "--source",
              Workspace.create().source().toString(),
              "--image",
              Sandbox.IMAGE,
              "--gpus",
              "0")
          .succeeded();
    }
    String script = caller.script("test.sbatch", "echo \"old $1 $TRTLLM_WHEEL\"");
    caller.run("run", script, "arg", "--name", name, "--after", name + "-one").succeeded();
    String wheel = tenant.findBuild(name + "-two").awaitSuccess().result().wheel();
    assertThat(caller.run("rerun", name, "--dry-run").succeeded().err())
        .contains("the same as " + script);
    caller.script("test.sbatch", "echo \"new $1 $TRTLLM_WHEEL\"");

    Caller.Result stored =
        caller
            .run("rerun", name, "--name", name + "-2", "--after", name + "-two", "--follow")
            .succeeded();
    Caller.Result edited =
        caller.run("rerun", name + "-2", "--script", script, "--follow").succeeded();

    assertThat(stored.out()).isEqualTo("old arg " + wheel + "\n");
    assertThat(stored.err())
        .contains(script + " has changed", "--script " + script, "no longer after");
    assertThat(edited.out()).isEqualTo("new arg " + wheel + "\n");
    assertThat(caller.run("rerun", name + "-one", "--script", script).refusal(Exit.USAGE))
        .contains("has none");
  }

  @Test
  void aRequestThatLooksTooSmallIsWarnedOfAtOnce() {
    tenant.cluster("default").awaitReady();
    assertThat(
            caller
                .run("run", "--source", "/unused", "--hold", "--cpus", "1", "--time", "1h")
                .succeeded()
                .err())
        .startsWith("Warning: ")
        .contains("1 compiler");
    assertThat(caller.run("run", "--source", "/unused", "--hold").succeeded().err()).isEmpty();
  }

  @Test
  void aHeldRunWaitsUntilItIsReleased() {
    String first = caller.run("run", caller.script("first.sh", "true"), "--hold").name();
    String second = caller.run("run", caller.script("second.sh", "true"), "--after", first).name();

    caller.run("hold", second).succeeded();
    assertThat(caller.run("release", first).succeeded().out())
        .isEqualTo("job/" + first + " released\n");

    tenant.findJob(first).awaitSuccess();
    assertThat(tenant.findJob(second).awaitReason("Held").jobId()).isNull();
    caller.run("release", "job/" + second).succeeded();
    tenant.findJob(second).awaitSuccess();
    assertThat(caller.run("cancel", second).succeeded().out()).contains("already finished");
  }

  @Test
  void aCancelledRunEndsItsFollowerAndItsRerunIsANewRun() {
    Path gate = caller.home().resolve("gate");
    try (Caller.Started follower =
        caller.start(
            "run",
            caller.script("wait.sh", "echo up; until [[ -e " + gate + " ]]; do sleep 0.2; done"),
            "--name",
            name,
            "--follow")) {
      follower.awaitOut("up");
      caller.run("cancel", name).succeeded();
      follower.result().exited(Exit.CANCELLED);
    }
    Sandbox.write(gate, "");

    RunStatus again = tenant.findJob(caller.run("rerun", name).name()).awaitSuccess();

    RunStatus first = tenant.findJob(name).status();
    assertThat(again.runId()).isNotEqualTo(first.runId());
    assertThat(again.jobId()).isNotEqualTo(first.jobId());
  }

  @Test
  void watchShowsAPipelineFromAFileAsATreeAndKeepsUp() throws IOException {
    String pipeline =
        Stream.of(
                "{name: %1$s, labels: {test: %1$s}}\nspec: {command: ['true'], hold: true}",
                "{name: %1$s-b, labels: {test: %1$s}}\n"
                    + "spec: {command: ['true'], after: [{name: %1$s}]}")
            .map(
                rest ->
                    "---\napiVersion: trtllm-operator.dev/v1alpha1\nkind: SlurmJob\nmetadata: "
                        + rest.formatted(name)
                        + "\n")
            .collect(joining());
    assertThat(
            caller
                .piping(pipeline.replace("after:", "afetr:"))
                .run("run", "-f", "-")
                .refusal(Exit.USAGE))
        .contains("afetr");
    assertThat(tenant.findJob(name).resource().get()).isNull();
    assertThat(caller.piping(pipeline).run("run", "-f", "-").succeeded().out()).hasLineCount(2);

    try (Caller.Started piped = caller.start("watch", "-l", "test=" + name);
        Caller.Started live = caller.onTerminal("").start("watch", "-l", "test=" + name)) {
      piped.awaitOut("Held");
      live.awaitOut("└─ job/" + name + "-b");
      caller.run("cancel", name).succeeded();
      piped.awaitOut("Skipped");
      live.awaitOut("Skipped");
      assertThat(piped.out().toString(UTF_8)).doesNotContain("\u001b").containsOnlyOnce("PHASE");
      assertThat(live.out().toString(UTF_8)).contains("\u001b[3F");
    }
    assertThat(caller.run("watch", "--once", "-A", "-l", "test=" + name).succeeded().out())
        .hasLineCount(3)
        .contains("NAMESPACE", tenant.namespace());
    assertThat(
            new ObjectMapper()
                .readTree(caller.run("watch", "-o", "json", "-l", "test=" + name).out())
                .path("items")
                .findValuesAsText("phase"))
        .containsExactly("Cancelled", "Skipped");
    assertThat(
            new YAMLMapper()
                .readTree(caller.run("status", name, "-o", "yaml").out())
                .at("/status/phase")
                .asText())
        .isEqualTo("Cancelled");
  }

  @Test
  void aNameThatBothKindsHaveNeedsItsKind() {
    tenant.namedJob(name, "{command: ['true'], hold: true}");
    tenant.namedBuild(name, "{source: {path: /unused}, hold: true}");

    assertThat(caller.run("cancel", name).refusal(Exit.USAGE))
        .contains("build/" + name, "job/" + name);
    assertThat(caller.run("cancel", "build/" + name, "job/" + name).succeeded().out())
        .hasLineCount(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          status absent                            | NOT_FOUND | There is no run absent
          status x --context absent                | USAGE     | no context absent
          status x --kubeconfig /no/such/file      | USAGE     | no such file
          run                                      | USAGE     | Say what to run
          run --source relative                    | USAGE     | absolute path
          run --source /x --time 1:30              | USAGE     | timeLimit
          run --source /x --array 1-2              | USAGE     | for jobs
          run --source /x --set build.nvxt=true    | USAGE     | nvxt
          run --source /x --cluster absent         | NOT_FOUND | kubectl trtllm connect
          run --source /x --folow                  | USAGE     | --follow
          logs x --step link                       | USAGE     | compile
          """)
  void badInputGetsOneLineThatNamesTheFix(String command, Exit exit, String words) {
    Caller.Result result = caller.run(command.split(" "));

    assertThat(result.refusal(exit)).contains(words);
    assertThat(result.out()).isEmpty();
  }

  /** A marker's name is a digest of the directory, which holds the run's id. */
  private static String withoutMarkers(String script) {
    return script.replaceAll("[0-9a-f]{16}\\.(start|end)", "MARKER");
  }
}
