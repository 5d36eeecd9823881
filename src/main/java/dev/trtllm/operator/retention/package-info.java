/** What may be removed from workDir, and when. Pure: it is given a listing and resources. */
@NullMarked
package dev.trtllm.operator.retention;

import org.jspecify.annotations.NullMarked;
