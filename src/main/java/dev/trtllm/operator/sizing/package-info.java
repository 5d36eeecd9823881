/** Chooses the CPUs, memory, GPUs and time that the user left open. Pure. */
@NullMarked
package dev.trtllm.operator.sizing;

import org.jspecify.annotations.NullMarked;
