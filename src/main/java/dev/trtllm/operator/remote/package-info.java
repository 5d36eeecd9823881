/** Reads and writes the cluster's files over SSH. */
@NullMarked
package dev.trtllm.operator.remote;

import org.jspecify.annotations.NullMarked;
