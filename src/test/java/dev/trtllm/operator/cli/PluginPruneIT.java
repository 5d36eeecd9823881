package dev.trtllm.operator.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.e2e.ClusterHandle;
import dev.trtllm.operator.e2e.Curl;
import dev.trtllm.operator.e2e.RunHandle;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import dev.trtllm.operator.e2e.Workspace;
import dev.trtllm.operator.e2e.Yaml;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Removal by the real operator, asked for by hand and by the SlurmCluster's rule. */
class PluginPruneIT {
  private final Tenant tenant = Tenant.shared();
  private final String name = Sandbox.unique("prune");
  private final ClusterHandle cluster =
      tenant.cluster(
          name,
          "{serveFiles: true, defaults: {container: {runtime: None}, slurm: {gpusPerNode: 0,"
              + " cpusPerTask: 1}}}");
  private final Caller caller = Caller.in(tenant);

  @Test
  void pruneListsAsksAndRemovesAndTheRunsSaySoAndNeverRunAgain() {
    Workspace space = Workspace.create();
    RunHandle build = tenant.build(space.build(), "clusterName: " + name);
    RunHandle kept = job("echo kept");
    RunHandle deleted = job("echo ran >>" + space.root().resolve("starts"));
    Stream.of(build, kept, deleted).forEach(RunHandle::awaitSuccess);
    kept.editMetadata("{\"labels\": {\"%s\": \"true\"}}".formatted(Api.KEEP));
    String backup = tenant.kubectl("get", "slurmjob", deleted.name(), "-o", "yaml").output();
    Path orphan = Path.of(deleted.directory());
    deleted.deleteAndWait();

    assertThat(caller.run("du", "--cluster", name).succeeded().out())
        .contains("runs", "build/" + build.name(), "(deleted run)", "it has the keep label");
    assertThat(prune(caller, "30").refusal(Exit.USAGE)).contains("30d");
    assertThat(prune(caller, "0s").refusal(Exit.USAGE)).contains("--yes");
    Caller.Result declined = prune(caller.onTerminal("n\n"), "0s").succeeded();
    assertThat(declined.out())
        .contains("build/" + build.name(), deleted.name())
        .doesNotContain(kept.name());
    assertThat(declined.err()).contains("Remove 2 runs", "Nothing was removed");
    assertThat(orphan).exists();

    assertThat(prune(caller.onTerminal("y\n"), "0s").succeeded().err())
        .contains("Removed 2 runs.")
        .doesNotContain("differs");

    assertThat(orphan.getParent().toFile().list())
        .containsExactly(Path.of(kept.directory()).getFileName().toString());
    Sandbox.eventually("the status").until(() -> build.status().filesRemovedTime() != null);
    assertThat(build.status().message()).endsWith("Its files have been removed from the cluster.");
    assertThat(Curl.get(build.status().result().url()).body(410)).contains("were removed at");
    assertThat(caller.run("logs", build.name()).refusal(Exit.NOT_FOUND))
        .contains("were removed at");
    assertThat(
            caller
                .run("download", build.name(), "-o", space.root().toString())
                .refusal(Exit.NOT_FOUND))
        .contains("were removed at");
    RunHandle late =
        job("cat $TRTLLM_WHEEL", "after: [{kind: TrtllmBuild, name: " + build.name() + "}]");
    assertThat(late.awaitFailure("WheelMissing").message()).contains("were removed at");
    assertThat(tenant.kubectlWith(backup, "create", "-f", "-").status()).isZero();
    assertThat(deleted.awaitFailure("OutcomeUnknown").message()).contains("have been removed");
    assertThat(space.root().resolve("starts")).hasContent("ran");
    assertThat(space.ledger()).hasSize(1);
  }

  /** The seed fixes what is done, but not its timing. */
  @Test
  void nothingNeededOrForeignIsLostWhileRunsStartFinishAndReuseWheels() {
    Random random = new Random(Long.getLong("properties.seed", 1));
    Path runs = tenant.workDir(name).resolve("runs").resolve(tenant.namespace());
    List<Path> foreign =
        List.of(
            Sandbox.write(runs.resolve("notes/a.txt"), "mine"),
            Sandbox.write(tenant.workDir(name).resolve("images/mine.sqsh"), "mine"));
    List<RunHandle> builds = new ArrayList<>(List.of(build("reuse")));
    List<RunHandle> promised = new ArrayList<>();
    List<RunHandle> late = new ArrayList<>();
    builds.get(0).awaitSuccess();
    builds.add(build("reuse"));
    cluster.edit("retention: {finishedRuns: 0s}");
    for (int round = 0; round < Integer.getInteger("rounds", 4); round++) {
      try (Caller.Started pruning =
          caller.start("prune", "--cluster", name, "--older-than", "0s", "--yes")) {
        builds.add(build(random.nextBoolean() ? "reuse" : "reuseBinaries"));
        pruning.awaitErr(random.nextBoolean() ? "" : "ing");
        RunHandle parent = builds.get(builds.size() - 1 - random.nextInt(3));
        RunHandle job =
            job(
                "sleep 1; sha256sum $TRTLLM_WHEEL",
                "after: [{kind: TrtllmBuild, name: " + parent.name() + "}]");
        RunStatus then = parent.status();
        (!then.hasFinished() || Files.exists(Path.of(then.result().wheel())) ? promised : late)
            .add(job);
        pruning.result().succeeded();
      }
      builds.get(builds.size() - 1).awaitSuccess();
    }

    builds.forEach(RunHandle::awaitSuccess);
    assertThat(promised).isNotEmpty().allSatisfy(RunHandle::awaitSuccess);
    for (RunHandle job : late) {
      RunStatus end = job.until("over", RunStatus::hasFinished);
      assertThat(
              end.phase() == Phase.SUCCEEDED
                  || (end.reason().equals("WheelMissing") && end.jobs().isEmpty()))
          .as(end::message)
          .isTrue();
    }
    assertThat(builds).anyMatch(build -> build.status().result().reusedFrom() != null);
    Sandbox.eventually("all runs' files to go")
        .untilAsserted(() -> assertThat(runs.toFile().list()).containsExactly("notes"));
    Sandbox.eventually("the statuses")
        .until(() -> builds.stream().allMatch(build -> build.status().filesRemovedTime() != null));
    assertThat(foreign).allSatisfy(file -> assertThat(file).hasContent("mine"));
    assertThat(cluster.status().removal().problem()).isNull();
    cluster.resource().delete();
  }

  private Caller.Result prune(Caller who, String age) {
    return who.run("prune", "--cluster", name, "--older-than", age);
  }

  private RunHandle build(String reuse) {
    return tenant.build(
        "{clusterName: %s, source: {git: {url: 'file://%s', revision: main}}, build: {%s: true}}"
            .formatted(name, Sandbox.variable("SANDBOX_GIT_DIR"), reuse));
  }

  private RunHandle job(String commands, String... spec) {
    return tenant.job(
        Stream.concat(
                Stream.of(
                    Yaml.json(
                        Map.of("clusterName", name, "script", "#!/bin/bash -e\n" + commands))),
                Stream.of(spec))
            .toArray(String[]::new));
  }
}
