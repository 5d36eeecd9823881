/** The kubectl plugin. It may use any other package, and none uses it. */
@NullMarked
package dev.trtllm.operator.cli;

import org.jspecify.annotations.NullMarked;
