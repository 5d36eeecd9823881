/** The kubectl plugin's entry point and completion. Its commands are in the subpackages. */
@NullMarked
package dev.trtllm.operator.cli;

import org.jspecify.annotations.NullMarked;
