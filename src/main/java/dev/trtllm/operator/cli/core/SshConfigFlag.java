package dev.trtllm.operator.cli.core;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which of the caller's files configures their own ssh. */
public final class SshConfigFlag {
  @Option(
      names = "--ssh-config",
      paramLabel = "FILE",
      order = 51,
      description = "Read this instead of ~/.ssh/config.")
  @Nullable Path file;

  /** The start of an ssh command line. */
  public List<String> ssh() {
    List<String> words = new ArrayList<>(List.of("ssh"));
    if (file != null) {
      words.addAll(List.of("-F", file.toString()));
    }
    return words;
  }
}
