/** Keeps text as text on its way into a shell or out to a terminal. Depends on nothing. */
@NullMarked
package dev.trtllm.operator.text;

import org.jspecify.annotations.NullMarked;
