/** What the plugin's commands share: the terminal, the Kubernetes API, manifests and logins. */
@NullMarked
package dev.trtllm.operator.cli.core;

import org.jspecify.annotations.NullMarked;
