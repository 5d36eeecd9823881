package dev.trtllm.operator.faults;

import dev.trtllm.operator.e2e.OperatorProcess;
import dev.trtllm.operator.e2e.Program;
import java.nio.file.Path;

/** What the operator holds on to, by its own metrics after a full collection. */
record Footprint(int threads, int descriptors, double heapMib) {
  static Footprint of(OperatorProcess operator) {
    Program.output(
        Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(),
        Long.toString(operator.pid()),
        "GC.run");
    // The serial collector leaves all that is live in the old generation.
    double heap = operator.metric("jvm_memory_used_bytes", "id=\"Tenured Gen\"");
    return new Footprint(
        (int) operator.metric("jvm_threads_live_threads"),
        (int) operator.metric("process_files_open_files"),
        Math.round(heap * 10 / (1 << 20)) / 10.0);
  }

  /** The margins allow for idle pool threads, and for attempts that are kept a minute. */
  boolean isFlatSince(Footprint earlier) {
    return threads <= earlier.threads + 10
        && descriptors <= earlier.descriptors + 6
        && heapMib <= earlier.heapMib + 3;
  }
}
