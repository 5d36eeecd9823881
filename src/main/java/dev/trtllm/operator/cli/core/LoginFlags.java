package dev.trtllm.operator.cli.core;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** How to log in when the SlurmCluster's Secret is not the caller's to read. */
public final class LoginFlags {
  private static final String USER_HELP =
      "Log in as this user with your own ssh, even if you may read the cluster's Secret.";

  @Mixin SshFlags ssh = new SshFlags();

  @Option(names = "--ssh-user", paramLabel = "USER", order = 52, description = USER_HELP)
  @Nullable String user;

  /** The same flags, for a command that needs -i for something else. */
  public static final class WithoutShortNames {
    @Option(
        names = "--identity",
        paramLabel = "FILE",
        order = 50,
        description = SshFlags.IDENTITY_HELP)
    private @Nullable Path identity;

    @Mixin private SshConfigFlag config = new SshConfigFlag();

    @Option(names = "--ssh-user", paramLabel = "USER", order = 52, description = USER_HELP)
    private @Nullable String user;

    public LoginFlags flags() {
      LoginFlags flags = new LoginFlags();
      flags.ssh.identity = identity;
      flags.ssh.config = config;
      flags.user = user;
      return flags;
    }
  }

  public SshConfigFlag config() {
    return ssh.config;
  }

  public boolean insistsOnOwnLogin() {
    return user != null || ssh.identity != null;
  }
}
