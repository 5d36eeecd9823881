package dev.trtllm.operator.text;

import net.jqwik.api.statistics.Statistics;

/** Keeps a property of the form "refused, or else safe" from passing because all is refused. */
public final class Acceptance {
  private static final double LEAST_PERCENT = 5;

  private Acceptance() {}

  /** Counts one input. The property fails at its end if this reader accepted too few. */
  public static void count(String reader, boolean accepted) {
    Statistics.label("accepted by " + reader)
        .collect(accepted)
        .coverage(inputs -> inputs.check(true).percentage(share -> share >= LEAST_PERCENT));
  }
}
