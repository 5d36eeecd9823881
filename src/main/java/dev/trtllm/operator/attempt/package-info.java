/** What is asked of one attempt at a Slurm job, and what is known of it. Pure values. */
@NullMarked
package dev.trtllm.operator.attempt;

import org.jspecify.annotations.NullMarked;
