package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The sandbox is as awkward as the other tests take it to be. */
@Tag("both-slurms")
class SandboxIT {
  @Test
  void theSshAccountIsNotSlurmsAdministrator() {
    String id = overSsh("sbatch --parsable --time=5 --output=/dev/null --wrap='sleep 300'");
    try {
      Sandbox.eventually("the job's start").until(() -> Sandbox.squeue(id, "%T").equals("RUNNING"));

      assertThat(overSsh("scontrol update TimeLimit=10 JobId=" + id)).contains("denied");
      assertThat(overSsh("sacctmgr --immediate add account mine"))
          .containsAnyOf("permission denied", "Only admins");

      Program.output("slurm-admin", "scontrol", "update", "TimeLimit=10", "JobId=" + id);
      assertThat(Sandbox.squeue(id, "%l")).isEqualTo("10:00");
    } finally {
      Program.output("scancel", id);
    }
  }

  @ParameterizedTest
  @CsvSource({"gpu4, reached", "offline, refused"})
  void onlyOfflineJobsCannotReachTheSandboxsServers(String partition, String result) {
    Path directory = Sandbox.SHARED.resolve("tests").resolve(Sandbox.unique("network"));
    Sandbox.write(
        directory.resolve("probe"),
        """
        for port in %d %s; do
          (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null && echo reached || echo refused
        done
        """
            .formatted(
                URI.create(Sandbox.variable("SANDBOX_GIT_URL")).getPort(),
                Sandbox.variable("SANDBOX_REGISTRY").replaceFirst(".*:", "")));
    Sandbox.write(directory.resolve("job"), "#!/bin/bash\nbash probe\nsrun bash probe\n");

    String output =
        overSsh(
            "cd %s && sbatch --quiet --wait -p %s -o log job && cat log && srun -Q -p %2$s bash probe"
                .formatted(directory, partition));

    assertThat(output.lines()).hasSize(6).containsOnly(result);
  }

  /** All that the command printed, whether or not it succeeded. */
  private static String overSsh(String command) {
    return Program.output(
        "ssh",
        "-nF/dev/null",
        "-i" + Sandbox.variable("SANDBOX_SSH_KEY"),
        "-oUserKnownHostsFile=" + Sandbox.variable("SANDBOX_KNOWN_HOSTS"),
        "-p" + Sandbox.variable("SANDBOX_SSH_PORT"),
        Sandbox.USER + "@127.0.0.1",
        "exec 2>&1; " + command + "; true");
  }
}
