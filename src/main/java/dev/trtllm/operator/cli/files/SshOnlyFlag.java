package dev.trtllm.operator.cli.files;

import picocli.CommandLine.Option;

/** Turns links off for one command. */
final class SshOnlyFlag {
  @Option(names = "--ssh", order = 49, description = "Read over SSH, even if the run has links.")
  boolean given;
}
