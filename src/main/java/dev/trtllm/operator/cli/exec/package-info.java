/** {@code exec}, which runs a command beside a running job. */
@NullMarked
package dev.trtllm.operator.cli.exec;

import org.jspecify.annotations.NullMarked;
