/** The annotations on the resources' fields, and the checks and digests that read them. */
@NullMarked
package dev.trtllm.operator.api.schema;

import org.jspecify.annotations.NullMarked;
