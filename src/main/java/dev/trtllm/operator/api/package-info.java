/** The resources. Their annotations are the source of the CRDs. */
@NullMarked
package dev.trtllm.operator.api;

import org.jspecify.annotations.NullMarked;
