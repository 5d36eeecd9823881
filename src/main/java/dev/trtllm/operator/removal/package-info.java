/** Carries out what {@code retention} allows, on the cluster. */
@NullMarked
package dev.trtllm.operator.removal;

import org.jspecify.annotations.NullMarked;
