/** Runs scripts on a login node, and tells "not sent" from "outcome unknown". */
@NullMarked
package dev.trtllm.operator.ssh;

import org.jspecify.annotations.NullMarked;
