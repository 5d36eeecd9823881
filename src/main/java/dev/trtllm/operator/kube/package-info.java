/** What the operator and the plugin both read from Kubernetes. */
@NullMarked
package dev.trtllm.operator.kube;

import org.jspecify.annotations.NullMarked;
