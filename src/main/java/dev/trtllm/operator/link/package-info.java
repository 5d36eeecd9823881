/** The addresses of logs, wheels and channels, and the tokens in them. */
@NullMarked
package dev.trtllm.operator.link;

import org.jspecify.annotations.NullMarked;
