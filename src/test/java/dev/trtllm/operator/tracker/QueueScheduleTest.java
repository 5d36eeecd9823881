package dev.trtllm.operator.tracker;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class QueueScheduleTest {
  private static final Duration POLL = Duration.ofSeconds(30);

  private Instant now = Instant.parse("2026-01-01T00:00:00Z");
  private final QueueSchedule queue = new QueueSchedule(() -> now);
  private int looks;

  @Test
  void aBurstOfSubmissionsCostsTheRegularPollAndOneLookAfterIt() {
    queue.querying();

    for (int batch = 0; batch < 20; batch++) {
      queue.submitting();
      pass(1900);
      queue.submitted();
      pass(100);
    }
    assertThat(looks).isEqualTo(1);
    assertThat(queue.inBurst()).isTrue();

    pass(900);
    assertThat(looks).isEqualTo(2);
    assertThat(queue.inBurst()).isFalse();
  }

  @Test
  void aJobThatEndsInABurstIsLookedAtAndFollowedUpAtOnce() {
    queue.querying();
    queue.submitting();

    queue.hint(Duration.ZERO);
    pass(100);
    queue.followUp(POLL);
    pass(300);

    assertThat(looks).isEqualTo(2);
  }

  private void pass(int millis) {
    for (int passed = 0; passed < millis; passed += 100) {
      now = now.plusMillis(100);
      if (!now.isBefore(queue.due(true, POLL))) {
        queue.querying();
        looks++;
      }
    }
  }
}
