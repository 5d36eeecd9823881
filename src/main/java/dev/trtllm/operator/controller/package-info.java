/** Reconciles the resources: observe, decide, write the status, and only then act. */
@NullMarked
package dev.trtllm.operator.controller;

import org.jspecify.annotations.NullMarked;
