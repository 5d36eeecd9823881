package dev.trtllm.operator.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.OperatorProcess;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.RunHandle;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** One run's files hold up no other run. A FIFO stands in for a file on a hung mount. */
class IsolationIT {
  private static final String TOKEN =
      "env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: token, key: value}}}]";

  private final Tenant tenant = Tenant.create("isolation", "");

  @Test
  void runsWithBadFilesStallAloneAndTheirSecretsGoAcrossARestart() {
    tenant.secret("token", Map.of("value", "hush-hush"));
    try (FaultyCluster cluster = FaultyCluster.create(tenant)) {
      Probe fixed;
      Probe deleted;
      Probe abandoned;
      Probe ended;
      try (OperatorProcess first = start()) {
        fixed = cluster.build(TOKEN);
        deleted = cluster.build(TOKEN);
        ended = cluster.build(TOKEN);
        ended.space().openGate();
        // The process dies between storing this build's end and removing its secrets.
        try (Interceptor.Rule slow = cluster.commands().always("rm", "/secrets", "gate; exit 1")) {
          ended.run().awaitSuccess();
          abandoned = cluster.build(TOKEN);
          Stream.of(fixed, deleted, abandoned).forEach(Probe::awaitRunning);
          first.kill();
        }
      }
      assertThat(secrets(ended)).exists();
      Outsider.abandon(abandoned);
      Stream.of(fixed, deleted).forEach(build -> hang(secrets(build)));
      Probe unchecked = Probe.standIn(cluster);
      Path version =
          Sandbox.write(unchecked.space().source().resolve("tensorrt_llm/version.py"), "");
      hang(version);
      unchecked.create().space().openGate();

      try (OperatorProcess second = start()) {
        RunHandle silent =
            tenant.job(
                "{clusterName: %s, script: \"#!/bin/bash\\n#SBATCH -o /dev/null\\nexit 3\"}"
                    .formatted(cluster.name()));
        // Far sooner than the 120 s for which a missing log is awaited.
        assertThat(silent.awaitFailure("NonZeroExit").jobs().get(0).exitCode()).isEqualTo(3);
        assertThat(fixed.run().awaitReason("FileUnreadable").message())
            .contains(secrets(fixed).toString());
        assertThat(unchecked.run().awaitReason("FileUnreadable").needsPerson()).isTrue();
        Path deletedSecrets = secrets(deleted);
        deleted.run().deleteAndWait();
        assertThat(deletedSecrets).doesNotExist();

        double fixedAt = (double) Instant.now().getEpochSecond();
        Stream.of(secrets(fixed), version).forEach(IsolationIT::fix);
        fixed.finish();
        unchecked.run().awaitSuccess();
        Sandbox.eventually("no secrets file is left")
            .until(
                () ->
                    Stream.of(fixed, abandoned, ended)
                        .noneMatch(build -> Files.exists(secrets(build))));
        Sandbox.eventually("the usage and no finalizer")
            .until(
                () ->
                    ended.run().status().jobs().get(0).usage() != null
                        && ended.run().resource().require().getFinalizers().isEmpty());
        abandoned.endInSlurm();
        assertThat(second.log())
            .containsPattern("squeue exited with 0 \\(\\d+ ms")
            .doesNotContain("Lost the connection", "hush-hush");
        assertThat(second.metric("trtllm_slurm_last_watch_timestamp_seconds", cluster.name()))
            .isGreaterThanOrEqualTo(fixedAt);
      }
    }
  }

  private OperatorProcess start() {
    return OperatorProcess.start(tenant, "--slurm-timeout-seconds=6", "--log-level=debug");
  }

  private static Path secrets(Probe build) {
    return Path.of(build.run().status().jobs().get(0).directory(), "secrets");
  }

  static void hang(Path file) {
    Program.output("mv", file.toString(), file + ".kept");
    Program.output("mkfifo", "-m", "666", file.toString());
  }

  static void fix(Path file) {
    Program.output("mv", file + ".kept", file.toString());
  }
}
