/** A SlurmJob's plan: a script or a command, perhaps as an array. Pure. */
@NullMarked
package dev.trtllm.operator.slurmjob;

import org.jspecify.annotations.NullMarked;
