package dev.trtllm.operator.cli.core;

import java.io.IOException;

/** One of the plugin's commands. picocli creates it and fills in its flags. */
public interface Subcommand {
  Exit run(Session session) throws IOException, InterruptedException;
}
