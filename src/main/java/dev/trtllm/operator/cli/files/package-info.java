/** The commands that read files on the cluster: logs and download. */
@NullMarked
package dev.trtllm.operator.cli.files;

import org.jspecify.annotations.NullMarked;
