/** Turns a checkout on the caller's machine into a commit that a server has, and a patch. */
@NullMarked
package dev.trtllm.operator.cli.local;

import org.jspecify.annotations.NullMarked;
