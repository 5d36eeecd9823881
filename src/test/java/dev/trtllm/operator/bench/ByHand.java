package dev.trtllm.operator.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;

/** The baseline: rsync into a checkout on the cluster, and one job that does the rest. */
record ByHand(LargeMiniature large, int compilers) {
  private static final String SSH =
      """
      ssh="ssh -F none -i $SANDBOX_SSH_KEY -o UserKnownHostsFile=$SANDBOX_KNOWN_HOSTS -p $SANDBOX_SSH_PORT"
      login=$SANDBOX_SSH_USER@127.0.0.1
      """;

  /** Returns as soon as the log has its last line, without waiting for Slurm to notice. */
  void test(int pythonValue, int cppValue) throws IOException, InterruptedException {
    Path log = checkout().resolveSibling(Sandbox.unique("job") + ".log");
    large.shell(
        SSH
            + """
            rsync --archive --mkpath --rsh="$ssh" --exclude=.git laptop/ "$login:$1/"
            $ssh $login "cd $1 && sbatch --output=$2 /dev/stdin $SANDBOX_IMAGE ${*:4}" <"$3/by-hand.sbatch"
            """,
        checkout(),
        log,
        LargeMiniature.RESOURCES,
        compilers,
        pythonValue,
        cppValue);
    Sandbox.eventually("the job by hand")
        .atMost(Duration.ofMinutes(30))
        .pollInterval(Duration.ofMillis(100))
        .until(() -> Sandbox.read(log).contains("Exit status:"));
    assertThat(Sandbox.read(log)).contains("The test passed.", "Exit status: 0");
  }

  private Path checkout() {
    return large.root().resolve("by-hand/TensorRT-LLM");
  }
}
