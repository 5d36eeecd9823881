package dev.trtllm.operator.cli.core;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Where the caller's own SSH settings are. */
public final class SshFlags {
  static final String IDENTITY_HELP = "Your private key. Default: as for ssh.";

  @Option(
      names = {"-i", "--identity"},
      paramLabel = "FILE",
      order = 50,
      description = IDENTITY_HELP)
  public @Nullable Path identity;

  @Mixin public SshConfigFlag config = new SshConfigFlag();

  /** The start of an ssh command line. */
  public List<String> ssh() {
    return config.ssh();
  }
}
