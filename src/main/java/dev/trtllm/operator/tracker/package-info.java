/**
 * Submits each attempt once, watches all of them with one query, and cancels. Knows no Kubernetes.
 */
@NullMarked
package dev.trtllm.operator.tracker;

import org.jspecify.annotations.NullMarked;
