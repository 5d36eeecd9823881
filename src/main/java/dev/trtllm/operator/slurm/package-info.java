/** Slurm's commands and their output as typed values. Uses only what Slurm 22.05 has. */
@NullMarked
package dev.trtllm.operator.slurm;

import org.jspecify.annotations.NullMarked;
