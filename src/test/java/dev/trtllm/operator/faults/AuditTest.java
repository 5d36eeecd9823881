package dev.trtllm.operator.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** The soak's zeroes mean something only if its judge can find each kind of harm. */
class AuditTest {
  private static final Books.Entry DONE = entry("1", "COMPLETED", 1);

  @Test
  void aRetryAfterANodeFailureAndARequeueAreNoHarm() {
    Audit.Build build = build(Audit.SUCCEEDED, List.of("1", "2"), "1 0", "2 0", "2 1");

    assertThat(
            audit(
                build,
                entry("1", "NODE_FAIL", 1),
                entry("2", "REQUEUED", 2),
                entry("2", "COMPLETED", 2)))
        .matches(Audit::isClean);
  }

  @Test
  void aSecondJobOfOneAttemptOrAfterASuccessIsRunTwice() {
    Audit.Build build = build(Audit.SUCCEEDED, List.of("1", "2"), "1 0", "2 0");

    assertThat(audit(build, entry("1", "NODE_FAIL", 1), entry("2", "COMPLETED", 1)).runTwice())
        .hasSize(1);
    assertThat(audit(build, DONE, entry("2", "COMPLETED", 2)).runTwice()).hasSize(1);
    assertThat(audit(build(Audit.SUCCEEDED, List.of("1"), "1 0", "1 0"), DONE).runTwice())
        .hasSize(1);
  }

  @Test
  void aFailedJobMayBeFollowedOnlyIfItWasTerminated() {
    Audit.Build build = build(Audit.SUCCEEDED, List.of("1", "2"), "2 0");
    Books.Entry retry = entry("2", "COMPLETED", 2);

    assertThat(audit(build, new Books.Entry("1", "FAILED", "15:0", DONE.script()), retry))
        .matches(Audit::isClean);
    assertThat(audit(build, entry("1", "FAILED", 1), retry).runTwice()).hasSize(1);
  }

  @Test
  void aJobThatNoStatusNamesOrThatIsLeftInTheQueueIsOrphaned() {
    assertThat(audit(build(Audit.SUCCEEDED, List.of("7"), "1 0"), DONE).orphaned()).hasSize(1);
    assertThat(Audit.of(List.of(), List.of(), List.of("9 PENDING")).orphaned()).hasSize(1);
  }

  @Test
  void anOutcomeThatThePlanAccountingOrTheLedgerContradictsIsWrong() {
    assertThat(audit(build("CompileError", List.of("1"), "1 0"), entry("1", "FAILED", 1)).wrong())
        .hasSize(1);
    assertThat(audit(build(Audit.SUCCEEDED, List.of("1"), "1 0"), entry("1", "FAILED", 1)).wrong())
        .hasSize(1);
    assertThat(audit(build(Audit.SUCCEEDED, List.of("1")), DONE).wrong()).hasSize(1);
  }

  @Test
  void aBuildThatNeverEndedIsStuck() {
    assertThat(audit(build(Audit.STUCK, List.of("1"), "1 0"), DONE).stuck()).hasSize(1);
  }

  private static Audit audit(Audit.Build build, Books.Entry... accounting) {
    return Audit.of(List.of(build), List.of(accounting), List.of());
  }

  private static Audit.Build build(String outcome, List<String> claimed, String... starts) {
    return new Audit.Build("b", Audit.SUCCEEDED, outcome, claimed, List.of(starts));
  }

  private static Books.Entry entry(String id, String state, int attempt) {
    return new Books.Entry(id, state, "1:0", "/runs/b-0a/compile-" + attempt + "/job.sh");
  }
}
