/** The lifecycle that both kinds of run share. Pure: it is given facts, and gives decisions. */
@NullMarked
package dev.trtllm.operator.run;

import org.jspecify.annotations.NullMarked;
