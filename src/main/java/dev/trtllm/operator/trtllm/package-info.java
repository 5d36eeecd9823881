/** A build's plan: its steps, flags, progress and diagnosis. Pure. */
@NullMarked
package dev.trtllm.operator.trtllm;

import org.jspecify.annotations.NullMarked;
