package dev.trtllm.operator.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PendingReasonsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          None                                              | Queued                        | false
          Priority                                          | Priority                      | false
          QOSGrpNodeLimit                                   | QOSGrpNodeLimit               | false
          AssocGrpCPURunMinutesLimit                        | AssocGrpCPURunMinutesLimit    | false
          QOSMaxGRESPerUser                                 | QOSMaxGRESPerUser             | false
          ReqNodeNotAvail, UnavailableNodes:n[01-03,07]     | ReqNodeNotAvail               | false
          ReqNodeNotAvail, UnavailableNodes:                | ReqNodeNotAvail               | false
          Nodes required for job are DOWN, DRAINED or reserved | Resources                  | false
          A text of some later Slurm                        | Queued                        | false
          AssocGrpBillingMinutes                            | AssocGrpBillingMinutes        | true
          PartitionTimeLimit                                | PartitionTimeLimit            | true
          QOSMaxGRESPerJob                                  | QOSMaxGRESPerJob              | true
          JobHeldAdmin                                      | JobHeldAdmin                  | true
          launch failed requeued held                       | LaunchFailedHeld              | true
          Job's QOS not permitted to use this partition (p allows a not b) | QOSNotAllowed  | true
          """)
  void aReasonIsOneWordAndSaysWhetherPatienceWillDo(String reason, String word, boolean stalled) {
    StatusSummary standing =
        PendingReasons.explain(
            reason, JobRecords.intent("Run", 1, "/w", "site", Inputs.NONE).id("7").build());

    assertThat(standing)
        .extracting(StatusSummary::phase, StatusSummary::reason, StatusSummary::stalled)
        .containsExactly(Phase.PENDING, word, stalled);
    assertThat(standing.message())
        .startsWith("Job 7 ")
        .contains(reason.contains(" ") ? reason : "");
  }
}
