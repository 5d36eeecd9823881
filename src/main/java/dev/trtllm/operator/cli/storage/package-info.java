/** The commands {@code du} and {@code prune}. */
@NullMarked
package dev.trtllm.operator.cli.storage;

import org.jspecify.annotations.NullMarked;
