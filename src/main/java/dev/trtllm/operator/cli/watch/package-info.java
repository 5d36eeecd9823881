/** The commands that show runs: status and watch. */
@NullMarked
package dev.trtllm.operator.cli.watch;

import org.jspecify.annotations.NullMarked;
