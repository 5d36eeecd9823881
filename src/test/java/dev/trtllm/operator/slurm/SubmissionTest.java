package dev.trtllm.operator.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.slurm.Submission.Verdict;
import dev.trtllm.operator.ssh.Reply;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What sbatch, and whatever a site puts around it, can answer. */
class SubmissionTest {
  private static final String FAILED = "sbatch: error: Batch job submission failed: ";
  private static final String POLICY =
      FAILED
          + "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "4711\n",
        "4711;alpha\n",
        "4711\r\n",
        "Submitted batch job 4711\n",
        "Submitted batch job 4711 on cluster alpha\n",
        "  This is Cluster9, rack 2\n=> checking host login7 ... fine\n4711\n",
        "[pid=31,uid=500] plugin: ticket stored\n4711\n3 jobs left today\n",
        "\u001b[32mAll good\n\u001b[0m4711\n"
      })
  void theIdIsAWholeLineWhateverElseIsSaid(String stdout) {
    String stderr =
        "sbatch: 12 hours left\n"
            + "sbatch: error: Slurm temporarily unable to accept job, sleeping and retrying";

    assertThat(read(0, stdout, stderr)).isEqualTo(new Submission(Verdict.ACCEPTED, "4711"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "12\n4711\n", "Checking... 4711\n", "4711;a b\n", "47110000000\n"})
  void withoutOneClearIdTheQueueMustTell(String stdout) {
    assertThat(read(0, stdout, "").verdict()).isEqualTo(Verdict.UNKNOWN);
  }

  @Test
  void aJobSentToAnotherClusterIsRefusedWithTheWayToRemoveIt() {
    Submission answer = read(0, "4711;beta\n", "");

    assertThat(answer.verdict()).isEqualTo(Verdict.REJECTED);
    assertThat(answer.text()).contains("scancel -M beta 4711");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Socket timed out on send/recv operation",
        "Zero Bytes were transmitted or received",
        "Unable to contact slurm controller (receive failure)",
        "Unable to contact slurm controller (send failure)",
        "Unable to contact slurm controller (shutdown failure)",
        "Unexpected message received",
        "Insane message length",
        "Protocol authentication error",
        "Invalid authentication credential",
        "Connection reset by peer",
        "Connection timed out reading",
        "Unspecified error",
        "Requested nodes are busy",
        "Words of a release yet to come"
      })
  void aFailureAfterSendingMayHaveMadeAJob(String cause) {
    assertVerdict(FAILED + cause, Verdict.UNKNOWN);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Unable to contact slurm controller (connect failure)",
        "Resource temporarily unavailable",
        "MaxJobCount limit reached",
        "Unable to create job record, try again",
        "System submissions disabled",
        "Slurm backup controller in standby mode",
        "Controller is in standby mode, try a different controller",
        "Rate limit exceeded, please retry later",
        "I/O error writing script/environment to file",
        "Required partition not available (inactive or drain)"
      })
  void aPassingRefusalIsWaitedOut(String cause) {
    assertVerdict(FAILED + cause, Verdict.DEFERRED);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Invalid partition name specified",
        "No partition specified or system default partition",
        "Invalid account or account/partition combination specified",
        "Invalid qos specification",
        "Invalid generic resource (gres) specification",
        "Requested reservation is invalid",
        "Requested node configuration is not available",
        "Requested partition configuration not available now",
        "More processors requested than permitted",
        "Node count specification invalid",
        "Memory required by task is not available",
        "Invalid job array specification",
        "Requested time limit is invalid (missing or exceeds some limit)",
        "Time limit specification required, but not provided",
        "Access/permission denied",
        "User's group not permitted to use this partition",
        "Access denied to requested reservation",
        "Job dependency problem",
        "Pathname of a file, directory or other parameter too long"
      })
  void aLastingRefusalReachesTheUserInSlurmsWords(String cause) {
    assertVerdict(FAILED + cause, Verdict.REJECTED);
    assertThat(read(1, "", FAILED + cause).text()).isEqualTo(cause);
  }

  @ParameterizedTest
  @CsvSource({
    "QOSMaxSubmitJobPerUserLimit, DEFERRED",
    "AssocMaxSubmitJobLimit, DEFERRED",
    "MaxSubmitJobsPerAccount, DEFERRED",
    "QOSGrpSubmitJobsLimit, DEFERRED",
    "AssocGrpSubmitJobsLimit, DEFERRED",
    "QOSMaxWallDurationPerJobLimit, REJECTED",
    "QOSMinGRES, REJECTED"
  })
  void theLineBeforeAPolicyViolationSaysWhetherItLifts(String limit, Verdict verdict) {
    String said = "sbatch: error: " + limit + "\n" + POLICY;

    assertVerdict(said, verdict);
    assertThat(read(1, "", said).text()).startsWith(limit);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {FAILED + "Unspecified error", FAILED + "Access/permission denied", POLICY})
  void theWordsOfASitesPluginDoNotSayWhetherItsRefusalLasts(String lastLine) {
    assertVerdict("sbatch: error: Not with two queued\n" + lastLine, Verdict.REFUSED);
  }

  @ParameterizedTest
  @CsvSource({
    "1, sbatch: error: Invalid --time specification, REJECTED",
    "255, sbatch: unrecognized option '--gpu-count', REJECTED",
    "1, sbatch: error: cli_filter plugin terminated with error, REFUSED",
    "255, sbatch: error: Invalid numeric value \"x\" for --cores-per-socket., REJECTED",
    "255, Idle connections close after 1 h. sbatch: unrecognized option '--timeout', REJECTED",
    "1, Your project has expired, REFUSED",
    "1, --gpus-per-socket needs more. sbatch: error: Invalid generic resource (gres), REJECTED",
    "1, sbatch: fatal: Could not establish a configuration source, DEFERRED",
    "1, wrapper: connection to the portal was lost, UNKNOWN",
    "1, '', UNKNOWN",
    "124, '', UNKNOWN",
    "137, Killed, UNKNOWN"
  })
  void aFailureWithoutSlurmsLastLineIsJudgedByHowFarItCame(
      int status, String said, Verdict verdict) {
    assertThat(read(status, "", said).verdict()).isEqualTo(verdict);
  }

  @Test
  void aNumberThatAWrapperPrintsBesideAFailureIsNoJobId() {
    String refusal = FAILED + "Invalid partition name specified";

    assertThat(read(1, "42\n", refusal).verdict()).isEqualTo(Verdict.REJECTED);
    assertThat(read(0, "42\n", refusal).verdict()).isEqualTo(Verdict.UNKNOWN);
  }

  /** A wrapper may merge the streams, and may lose the exit status. */
  private static void assertVerdict(String said, Verdict verdict) {
    assertThat(List.of(read(1, "", said), read(1, said, ""), read(0, said + "\nBye\n", "")))
        .extracting(Submission::verdict)
        .containsOnly(verdict);
  }

  private static Submission read(int status, String stdout, String stderr) {
    return Submission.of(new Reply(status, stdout.getBytes(UTF_8), stderr), "alpha");
  }
}
