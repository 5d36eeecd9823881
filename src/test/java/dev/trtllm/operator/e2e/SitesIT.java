package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.slurm.CommandListener;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs on login nodes as sites set them up. None of these nodes has SFTP. */
class SitesIT {
  /** Stands in for a short MinJobAge: by default squeue leaves finished jobs out. */
  private static final String FORGETFUL_SQUEUE =
      "for word; do shift; [[ $word == --states=all ]] || set -- \"$@\" \"$word\"; done; real"
          + " \"$@\"";

  private final SiteUnderTest site = new SiteUnderTest();
  private final LoginNode node = site.node;

  @AfterEach
  void stop() {
    site.close();
  }

  @ParameterizedTest
  @CsvSource({"bash, .bashrc", "tcsh, .tcshrc", "zsh, .zshenv", "fish, .config/fish/config.fish"})
  void anyLoginShellMayPrintAsItStarts(String shell, String startUpFile) {
    node.loginShell(shell)
        .file(startUpFile, "echo 4711; sh -c 'echo quota exceeded >&2'; echo started >> ~/ran\n")
        .file(".profile", "printf '\\033[1mWelcome to node 3\\033[0m'; read -r answer; stty sane\n")
        .file("banner", "Authorised use only\n12345\n")
        .with("Banner " + node.path("banner"));
    site.connect("");

    site.assertRunsJobs();

    assertThat(node.path("ran")).exists();
    assertThat(node.logged("Accepted publickey")).isOne();
    assertThat(node.logged("Starting session")).isEqualTo(2);
  }

  @Test
  void theAccountsOwnPreferencesChangeNothing() {
    node.file(
        ".profile",
        """
        export SBATCH_WAIT=1 SBATCH_OUTPUT=/dev/null SBATCH_ERROR=/dev/null SBATCH_ARRAY_INX=0-2
        export SBATCH_JOB_NAME=mine SBATCH_CLUSTERS=other SLURM_CLUSTERS=other SLURM_EXIT_ERROR=0
        export SBATCH_PARTITION=short SBATCH_EXPORT=NONE
        export SQUEUE_STATES=S SQUEUE_PARTITION=urgent SQUEUE_NAMES=none SQUEUE_FORMAT=%i
        export SACCT_FORMAT=jobid SINFO_PARTITION=short SCANCEL_STATE=SUSPENDED SCANCEL_INTERACTIVE=1
        export TZ=ABC-13:45 LANG=de_DE.UTF-8 LC_ALL=tr_TR.UTF-8 SLURM_TIME_FORMAT=relative
        export TMOUT=1 CDPATH=/tmp POSIXLY_CORRECT=1
        alias rm='rm -i' squeue='squeue -l'
        trap 'echo bye' EXIT
        set -o noclobber -o nounset -o pipefail -o noglob -o errexit
        export SHELLOPTS
        """);
    Instant before = Instant.now().minusSeconds(1);
    assertThat(site.connect("").status().partitions()).hasSize(10);
    RunHandle cancelled = site.gatedJob("slurm: {partition: batch}");

    RunStatus success = site.assertRunsJobs();

    assertThat(success.startTime()).isBetween(before, Instant.now());
    assertThat(Sandbox.squeue(success.jobId(), "%P")).isEqualTo("short");
    assertThat(Sandbox.squeue(cancelled.awaitJobId(), "%P %j"))
        .isEqualTo("batch " + cancelled.name());
    cancelled.edit("cancel: true");
    cancelled.awaitPhase(Phase.CANCELLED);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "echo 'Welcome to Example3'; echo 'error: no project set' >&2; real \"$@\"; s=$?; echo Bye;"
            + " exit $s",
        "printf 'Checking quota... '; real \"$@\" 2>&1; echo Bye",
        "echo 99999999; real \"$@\""
      })
  void wrappersMayPrintAroundEveryCommand(String wrapper) {
    CommandListener.COMMANDS.forEach(command -> node.wrap(command, wrapper));
    SlurmClusterStatus status = site.connect("").status();
    RunHandle rejected = site.job("true", "slurm: {partition: nowhere}");
    RunHandle cancelled = site.gatedJob();

    site.assertRunsJobs();

    assertThat(status.accounts()).contains("research");
    assertThat(status.qos()).contains("normal", "one-submit");
    assertThat(status.partition(null).orElseThrow())
        .extracting(
            "name",
            "timeLimit",
            "nodes",
            "gpuTypes",
            "cpuArchitecture",
            "cpusPerNode",
            "memoryPerNode",
            "gpusPerNode")
        .containsExactly(
            "batch",
            "4:00:00",
            2,
            List.of("a100_3g.20gb", "h100"),
            Program.output("uname", "-m"),
            32,
            "256G",
            8);
    rejected.awaitFailure("InvalidPartition");
    cancelled.awaitPhase(Phase.RUNNING);
    cancelled.edit("cancel: true");
    cancelled.awaitPhase(Phase.CANCELLED);
  }

  @Test
  void aSiteWithoutAccountingThatForgetsJobsAtOnceStillGetsTrueOutcomes() {
    // Stand-ins, since the sandbox's controller does keep accounts.
    node.wrap("squeue", FORGETFUL_SQUEUE)
        .wrap("scontrol", "set -o pipefail; real \"$@\" | sed s,storage/slurmdbd,storage/none,")
        .wrap("sacct", "touch ~/asked; echo Slurm accounting storage is disabled >&2; exit 1");
    assertThat(site.connect("").status().accounting()).isFalse();

    site.assertRunsJobs();

    assertThat(node.path("asked")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(ints = {600, -600})
  void aClockThatIsMinutesOffChangesNoOutcomeOrDuration(int seconds) {
    // Stands in for another clock, by shifting each time that Slurm prints.
    String shift =
        """
        set -o pipefail
        real "$@" | perl -pe 's/(?<=\\|)\\d{10}(?=\\|)/$& + %d/ge'
        """
            .formatted(seconds);
    node.wrap("squeue", shift).wrap("sacct", shift);
    site.connect("");
    RunHandle kept = site.job("true", "ttlSecondsAfterFinished: 500");
    RunHandle expiring = site.job("true", "ttlSecondsAfterFinished: 1");

    RunStatus success = site.assertRunsJobs();

    assertThat(success.duration()).matches("\\d+s");
    assertThat(success.completionTime()).isAfterOrEqualTo(success.startTime());
    Sandbox.eventually("the TTL").until(() -> expiring.resource().get() == null);
    kept.awaitSuccess();
  }

  @Test
  void oneSessionIsEnough() {
    node.with("MaxSessions 1");
    site.connect("");

    site.assertRunsJobs();

    assertThat(node.logged("Accepted publickey")).isOne();
    assertThat(node.logged("Starting session")).isOne();
  }

  @Test
  void anIdleConnectionThatIsDroppedComesBackWhenNeeded() {
    node.with("ChannelTimeout session:*=4s", "UnusedConnectionTimeout 1s");
    ClusterHandle cluster = site.connect("");
    var ready = cluster.status().conditions();
    Sandbox.eventually("the drop").until(() -> node.logged("inactive connection") > 0);

    site.assertRunsJobs();

    assertThat(cluster.status().conditions()).isEqualTo(ready);
  }

  @Test
  void aFallbackHostTakesOverFromNodesThatAreClosedChangedOrDown() {
    try (LoginNode reinstalled = new LoginNode().beside(node, "127.0.0.2");
        LoginNode second = new LoginNode().beside(node, "127.0.0.3");
        LoginNode third = new LoginNode().beside(node, "127.0.0.4")) {
      node.closedForMaintenance("Closed for maintenance until noon\n").start();
      site.store("known_hosts", "[127.0.0.?]:" + node.port() + " " + LoginNode.hostKey());
      ClusterHandle cluster = site.create("");
      site.awaitTrouble("ShellUnavailable", "Closed for maintenance until noon");

      reinstalled.with("HostKey " + reinstalled.newKey("new")).start();
      second.start();
      third.start();
      cluster.edit("ssh: {fallbackHosts: [127.0.0.2, 127.0.0.3, 127.0.0.4]}");
      cluster.awaitReady();
      RunHandle job = site.gatedJob();
      job.awaitPhase(Phase.RUNNING);
      assertThat(third.logged("Connection from")).isZero();
      second.close();
      site.openGate();

      assertThat(job.awaitSuccess().jobs()).hasSize(1);
      assertThat(third.logged("Accepted publickey")).isOne();
      assertThat(reinstalled.logged("publickey")).isZero();
    }
  }

  @Test
  void aJumpHostHasItsOwnKeyAndMayRestart() {
    try (LoginNode gate = new LoginNode().beside(node, "127.0.0.2").with("MaxSessions 0")) {
      Path key = gate.newKey("key");
      gate.authorize(LoginNode.publicHalf(key)).start();
      String secret = site.name + "-gate";
      site.tenant.secret(
          secret, Map.of("ssh-privatekey", Sandbox.read(key), "known_hosts", gate.knownHosts()));
      site.connect(
          "ssh: {jumpHost: {host: 127.0.0.2, port: %d, secretName: %s}}"
              .formatted(gate.port(), secret));
      RunHandle job = site.gatedJob();
      job.awaitPhase(Phase.RUNNING);

      gate.close();
      site.awaitTrouble("HostUnreachable", "127.0.0.2");
      gate.start();
      site.openGate();

      assertThat(job.awaitSuccess().jobs()).hasSize(1);
      assertThat(gate.logged("Accepted publickey")).isEqualTo(2);
    }
  }

  @Test
  void aSubmitLimitIsWaitedOutVisibly() {
    site.connect("");
    RunHandle first = site.gatedJob("slurm: {qos: one-submit}");
    first.awaitJobId();
    RunHandle second = site.job("true", "slurm: {qos: one-submit}");

    RunStatus waiting = second.awaitReason("SubmitDeferred");

    assertThat(waiting.phase()).isEqualTo(Phase.PENDING);
    assertThat(waiting.message()).contains("QOSMaxSubmitJobPerUserLimit");
    site.job("true").awaitSuccess();
    site.openGate();
    assertThat(second.awaitSuccess().jobs()).hasSize(1);
  }

  @Test
  void anyTextReachesTheJobUnchanged() {
    String text = "'\"`id` $(id) ${HOME} \\n !! *; é漢😀 \u0001\t\r\n\n-n %j ";
    node.loginShell("tcsh");
    site.connect("");

    site.job(
            "printf '%s\\0' \"$TEXT\" \"$@\" >" + node.path("received"),
            Yaml.json(
                Map.of(
                    "args", List.of(text, ""),
                    "env", List.of(Map.of("name", "TEXT", "value", text)))))
        .awaitSuccess();

    assertThat(Sandbox.read(node.path("received"))).isEqualTo(text + "\0" + text + "\0\0");
  }

  /** The operator's heap is 192 MB. The holes in the file read as lines of NUL. */
  @Test
  void aHugeBinaryLogCostsBoundedMemoryAndNoControlCharacterReachesTheStatus() {
    site.connect("");
    RunHandle job =
        site.job(
            """
            log=$(readlink /proc/$$/fd/1)
            truncate -s 100M "$log"
            echo
            truncate -s 2G "$log"
            head -c 100000 "$BASH"
            printf '\\n\\033]0;title\\007\\033[31mthe last\\033[0m words\\a\\b\\302\\233\\n'
            exit 1
            """);
    job.awaitJobId();

    // Not through the handle, which would read the log to explain a failure of this test.
    Sandbox.eventually("the job's end").until(() -> job.status().hasFinished());

    RunStatus status = job.status();
    assertThat(Path.of(status.logPath()).toFile().length()).isGreaterThan(2L << 30);
    assertThat(status.reason()).isEqualTo("NonZeroExit");
    assertThat(status.failure().excerpt()).contains("the last words").hasSizeLessThan(4097);
    assertThat(status.message() + status.failure()).doesNotContainPattern("[\\p{Cc}&&[^\n\t]]");
    assertThat(Path.of(status.logPath()).toFile().delete()).isTrue();
  }
}
