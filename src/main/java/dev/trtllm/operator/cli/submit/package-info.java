/** The commands that create or change runs: run, rerun, cancel, hold and release. */
@NullMarked
package dev.trtllm.operator.cli.submit;

import org.jspecify.annotations.NullMarked;
