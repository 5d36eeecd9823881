/** Meters and probes. No label ever holds a run's name or a job's id. */
@NullMarked
package dev.trtllm.operator.metrics;

import org.jspecify.annotations.NullMarked;
