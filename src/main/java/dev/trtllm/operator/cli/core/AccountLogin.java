package dev.trtllm.operator.cli.core;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterSpec;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.site.SiteSettings;
import dev.trtllm.operator.ssh.Connection;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.LoginException.Kind;
import java.io.IOException;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Logs in as a SlurmCluster's own account. Where its key is not enough, this takes the caller's
 * shared connection, or else asks them, once at most.
 */
final class AccountLogin implements Logins.Dial {
  private final SlurmCluster cluster;
  private final SiteSettings.Access access;
  private final SshConfigFlag config;
  private final Terminal terminal;
  private final boolean needsSetup;
  private boolean asked;
  private @Nullable Connection kept;

  AccountLogin(
      SlurmCluster cluster,
      SiteSettings.Access access,
      SshConfigFlag config,
      Terminal terminal,
      boolean needsSetup) {
    this.cluster = cluster;
    this.access = access;
    this.config = config;
    this.terminal = terminal;
    this.needsSetup = needsSetup;
  }

  @Override
  public Logins.Line open() throws LoginException, InterruptedException {
    if (kept != null && kept.isAlive()) {
      return lent(kept);
    }
    SlurmClusterSpec.Ssh site = cluster.getSpec().ssh();
    LoginException refusal = null;
    if (!Logins.hasSecondFactor(cluster)) {
      try {
        return new Logins.Line(Logins.open(access));
      } catch (LoginException e) {
        // The operator's tunnel does not begin on this machine.
        boolean tunnel = e.kind() == Kind.HOST_UNREACHABLE && site.hostKeyAlias() != null;
        if (!tunnel && e.kind() != Kind.SECOND_FACTOR_REQUIRED) {
          throw e;
        }
        refusal = e;
      }
    }
    Optional<SharedConnection> shared = SharedConnection.find(site, site.user(), config, terminal);
    if (shared.isPresent()) {
      boolean withSetup = trustsSetup(shared.get());
      if (withSetup || !needsSetup) {
        return shared.get().open(withSetup ? access.setup() : "");
      }
    }
    if (refusal != null && refusal.kind() == Kind.HOST_UNREACHABLE) {
      throw refusal;
    }
    if (asked || !terminal.canAsk()) {
      throw new LoginException(Kind.SECOND_FACTOR_REQUIRED, advice(site, shared.isPresent()), null);
    }
    asked = true;
    kept = Logins.open(access.route(), access.setup(), terminal);
    // Only reading comes back for more, as when several runs are followed in turn.
    return needsSetup ? new Logins.Line(kept) : lent(kept);
  }

  @Override
  public void close() {
    if (kept != null) {
      kept.close();
    }
  }

  private static Logins.Line lent(Connection connection) {
    Logins.Line line = new Logins.Line(connection);
    return new Logins.Line(line.shell(), () -> {}, line.account(), line.starter(), line.streamer());
  }

  /**
   * Whoever may edit the set-up must not get to run it on an account that is not the cluster's.
   * Once the operator is logged in at that very address, it has run there anyway.
   */
  private boolean trustsSetup(SharedConnection shared) {
    SlurmClusterStatus status = requireNonNullElse(cluster.getStatus(), SlurmClusterStatus.NEW);
    if (access.setup().isBlank()
        || (shared.direct()
            && Condition.holds(status.conditions(), SlurmClusterStatus.READY)
            && Objects.equals(
                status.observedGeneration(), cluster.getMetadata().getGeneration()))) {
      return true;
    }
    if (!needsSetup || !terminal.canAsk()) {
      return false;
    }
    terminal.tell("The SlurmCluster's setup is:\n" + access.setup().strip());
    try {
      return terminal.confirms("Run it over your shared connection to " + shared.name() + "?");
    } catch (IOException e) {
      return false;
    }
  }

  private String advice(SlurmClusterSpec.Ssh site, boolean hasShared) {
    return hasShared
        ? "%s asks for a second factor, and the SlurmCluster's setup is not run over your shared connection unless you confirm it. Run the command on a terminal."
            .formatted(site.host())
        : "%s asks for a second factor, and %s. Run the command %s, or first open a shared connection as %s with ssh's ControlPersist."
            .formatted(
                site.host(),
                asked ? "the connection was lost" : "there is no terminal to ask on",
                asked ? "again" : "on a terminal",
                site.user());
  }
}
