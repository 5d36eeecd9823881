package dev.trtllm.operator.cli.core;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** How to log in when the SlurmCluster's Secret is not the caller's to read. */
public final class LoginFlags {
  @Mixin SshFlags ssh = new SshFlags();

  @Option(
      names = "--ssh-user",
      paramLabel = "USER",
      order = 52,
      description =
          "Log in as this user with your own ssh, even if you may read the cluster's Secret.")
  @Nullable String user;

  public SshConfigFlag config() {
    return ssh.config;
  }

  boolean insistsOnOwnLogin() {
    return user != null || ssh.identity != null;
  }
}
