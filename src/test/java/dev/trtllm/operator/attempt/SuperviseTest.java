package dev.trtllm.operator.attempt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.Program;
import org.junit.jupiter.api.Test;

class SuperviseTest {
  /** As on a busy node. The command outlasts the second after which a signal is passed on. */
  private static final String LATE_WITNESS =
      """
      eval "late_$(declare -f trtllm_be_witness)"
      trtllm_be_witness() { sleep 0.5; late_trtllm_be_witness; }
      trtllm_supervise bash -c 'trap "echo TERM" TERM; kill -TERM 0; sleep 2'
      exit "$trtllm_status"
      """;

  @Test
  void aSignalAtTheVeryStartArrivesOnceEvenIfTheWitnessIsSlowToStart() {
    Program job =
        Program.run("setsid", "--wait", "bash", "-c", JobRequest.SUPERVISE.text() + LATE_WITNESS);

    assertThat(job).isEqualTo(new Program(0, "TERM\n"));
  }
}
