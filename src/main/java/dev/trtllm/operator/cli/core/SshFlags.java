package dev.trtllm.operator.cli.core;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where the caller's own SSH settings are. */
public final class SshFlags {
  @Option(
      names = {"-i", "--identity"},
      paramLabel = "FILE",
      order = 50,
      description = "Your private key. Default: as for ssh.")
  public @Nullable Path identity;

  @Option(
      names = "--ssh-config",
      paramLabel = "FILE",
      order = 51,
      description = "Read this instead of ~/.ssh/config.")
  @Nullable Path config;

  /** The start of an ssh command line. */
  public List<String> ssh() {
    List<String> words = new ArrayList<>(List.of("ssh"));
    if (config != null) {
      words.addAll(List.of("-F", config.toString()));
    }
    return words;
  }
}
