/** Which build each channel has. Pure: it is given resources, and gives decisions. */
@NullMarked
package dev.trtllm.operator.channel;

import org.jspecify.annotations.NullMarked;
