/** Keeps one live connection and one tracker for each SlurmCluster. Knows no Kubernetes. */
@NullMarked
package dev.trtllm.operator.site;

import org.jspecify.annotations.NullMarked;
