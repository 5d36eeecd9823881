/** The commands that set up and check a SlurmCluster: connect and doctor. */
@NullMarked
package dev.trtllm.operator.cli.connect;

import org.jspecify.annotations.NullMarked;
