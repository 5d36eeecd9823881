/** Starts the operator and wires its packages together. */
@NullMarked
package dev.trtllm.operator;

import org.jspecify.annotations.NullMarked;
