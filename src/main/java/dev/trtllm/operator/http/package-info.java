/** Serves the logs, wheels and channels that links lead to. */
@NullMarked
package dev.trtllm.operator.http;

import org.jspecify.annotations.NullMarked;
