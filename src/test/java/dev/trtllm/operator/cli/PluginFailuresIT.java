package dev.trtllm.operator.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import dev.trtllm.operator.e2e.Workspace;
import dev.trtllm.operator.e2e.Yaml;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** What the plugin offers once a job has ended badly. */
class PluginFailuresIT {
  private final Tenant tenant = Tenant.shared();
  private final Caller caller = Caller.in(tenant);
  private final String name = Sandbox.unique("sweep");

  @Test
  void aScriptThatCancelsItselfShowsWhy() {
    String script = "echo 'giving up: the data is stale'\nscancel $SLURM_JOB_ID\nsleep 60";

    RunStatus status =
        tenant.namedJob(name, "{script: " + Yaml.json(script) + "}").awaitPhase(Phase.CANCELLED);

    assertThat(status.reason()).isEqualTo("CancelledInSlurm");
    assertThat(caller.run("status", name).succeeded().out())
        .contains("| giving up: the data is stale");
  }

  @Test
  void onlyTheFailedTasksOfAnArrayRunAgain() {
    Path ledger = Workspace.empty().ledgerFile();
    String script =
        """
        #SBATCH --array=1-4%%2
        echo "$SLURM_ARRAY_TASK_ID$FIXED" >> %s
        [[ $FIXED ]] || ((SLURM_ARRAY_TASK_ID %% 2))
        """
            .formatted(ledger);
    tenant.namedJob(name, "{script: " + Yaml.json(script) + "}").awaitFailure("NonZeroExit");
    assertThat(caller.run("status", name).succeeded().out())
        .contains("kubectl trtllm rerun job/" + name + " --failed");

    String again = caller.run("rerun", name, "--failed", "-e", "FIXED=b").name();

    assertThat(tenant.findJob(again).awaitSuccess().message()).isEqualTo("All 2 tasks succeeded.");
    assertThat(Sandbox.read(ledger).lines())
        .containsExactlyInAnyOrder("1", "2", "3", "4", "2b", "4b");
    assertThat(caller.run("rerun", name, "--failed", "--array", "1").refusal(Exit.USAGE))
        .contains("Pass one of them");
    assertThat(caller.run("__complete", "rerun", name, "--fai").out()).startsWith("--failed\t");
  }
}
