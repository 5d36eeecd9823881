package dev.trtllm.operator.tracker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
import dev.trtllm.operator.remote.Receipt;
import dev.trtllm.operator.remote.WorkDir.Claim;
import dev.trtllm.operator.remote.WorkDir.SubmitRecord;
import dev.trtllm.operator.slurm.JobRow;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AttemptTest {
  private static final Instant NOW = Instant.parse("2026-01-01T00:00:00Z");
  private static final Receipt JOB = new Receipt("7");

  private final Attempt attempt = new Attempt(desired(null), () -> {});

  @ParameterizedTest(name = "{0}: {1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          forgotten                                          | UNREAD
          readEmpty                                          | UNSUBMITTED
          readScript                                         | UNCONFIRMED
          readReceipt                                        | HELD
          readRelease                                        | RELEASED
          readTombstone                                      | ENDED
          idInStatus readEmpty                               | RELEASED
          idInStatus readReceipt                             | HELD
          readEmpty sbatchLost                               | UNCONFIRMED
          readEmpty sbatchLost noJobFound                    | UNSUBMITTED
          readEmpty claimFailed                              | UNSUBMITTED
          readEmpty claimed                                  | HELD
          readEmpty claimedAndReleasedByAnother              | RELEASED
          readEmpty withdrawn                                | ENDED
          readEmpty withdrawn sbatchLost withdrawn           | ENDED
          readScript claimed                                 | HELD
          readScript withdrawn                               | ENDED
          readReceipt sbatchLost PENDING                     | HELD
          readReceipt released                               | RELEASED
          readReceipt CANCELLED                              | LEFT_QUEUE
          readReceipt purged PENDING                         | HELD
          readRelease claimed                                | RELEASED
          readRelease held                                   | HELD
          readRelease COMPLETING                             | RELEASED
          readRelease purged                                 | LEFT_QUEUE
          readRelease FAILED PENDING                         | RELEASED
          readRelease FAILED ended                           | ENDED
          readRelease forgotten                              | RELEASED
          """)
  void eventsLeadToAState(String events, AttemptState expected) {
    play(events);

    assertThat(attempt.state()).isEqualTo(expected);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          UNREAD      | UNSUBMITTED UNCONFIRMED HELD RELEASED ENDED
          UNSUBMITTED | UNCONFIRMED HELD RELEASED ENDED
          UNCONFIRMED | UNSUBMITTED HELD RELEASED ENDED
          HELD        | RELEASED LEFT_QUEUE
          RELEASED    | HELD LEFT_QUEUE
          LEFT_QUEUE  | HELD RELEASED ENDED
          ENDED       | ''
          """)
  void eachStateLeadsOnlyToThese(AttemptState from, String allowed) {
    Stream<AttemptState> next =
        Stream.of(AttemptState.values()).filter(to -> to != from && from.leadsTo(to));

    assertThat(String.join(" ", next.map(Enum::name).toList())).isEqualTo(allowed);
  }

  @Test
  void aForgottenAttemptIsLeftAloneUntilItIsWantedAgain() {
    play("readRelease forgotten");
    assertThat(attempt.isLive()).isFalse();

    attempt.want(desired("7"), () -> {});
    assertThat(attempt.isLive()).isTrue();
  }

  @Test
  void aMoveThatIsNotAllowedFailsAnAssertionOnceAndStands() {
    assertThatThrownBy(() -> play("readRelease withdrawn"))
        .isInstanceOf(AssertionError.class)
        .hasMessage("RELEASED does not lead to ENDED");

    play("withdrawn");
    assertThat(attempt.state()).isEqualTo(AttemptState.ENDED);
  }

  private void play(String events) {
    for (String event : events.split(" ", -1)) {
      switch (event) {
        case "idInStatus" -> attempt.want(desired("7"), () -> {});
        case "readEmpty" -> read(null, false, false);
        case "readScript" -> read(null, true, false);
        case "readReceipt" -> read(JOB, true, false);
        case "readRelease" -> read(JOB, true, true);
        case "readTombstone" -> read(Receipt.WITHDRAWN, true, false);
        case "sbatchLost" -> attempt.duplicateSuspected(true);
        case "noJobFound" -> attempt.duplicateSuspected(false);
        case "claimFailed" -> attempt.claimAnswered(new Claim(null, false, "disk full"), NOW);
        case "claimed" -> attempt.claimAnswered(new Claim(JOB, false, ""), NOW);
        case "claimedAndReleasedByAnother" -> attempt.claimAnswered(new Claim(JOB, true, ""), NOW);
        case "withdrawn" -> attempt.claimAnswered(new Claim(Receipt.WITHDRAWN, false, ""), NOW);
        case "released" -> attempt.releaseRecorded(true);
        case "held" -> attempt.releaseRecorded(false);
        case "purged" -> attempt.seenInQueue(List.of(), NOW);
        case "ended" -> attempt.ended(Outcome.withoutJob("FAILED", ""));
        case "forgotten" -> attempt.forget(NOW);
        case "PENDING", "COMPLETING", "CANCELLED", "FAILED" ->
            attempt.seenInQueue(
                List.of(new JobRow("7", null, "7", event, "", "", "", null, null, null, 0, 0)),
                NOW);
        default -> throw new IllegalArgumentException(event);
      }
    }
  }

  private void read(Receipt receipt, boolean prepared, boolean released) {
    attempt.recordRead(new SubmitRecord(receipt, prepared, released, false, false));
  }

  private static DesiredAttempt desired(String knownId) {
    WatchSpec watch = new WatchSpec(null, List.of("/a/slurm.log"), false, () -> null);
    return new DesiredAttempt(
        "/a", DesiredAttempt.Goal.RUN, "here", knownId, NOW, null, watch, Map.of());
  }
}
