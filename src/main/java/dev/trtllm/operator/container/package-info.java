/** How each runtime imports an image and starts a command in it. */
@NullMarked
package dev.trtllm.operator.container;

import org.jspecify.annotations.NullMarked;
