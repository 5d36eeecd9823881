package dev.trtllm.operator.cli.core;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.site.SiteSettings;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.Shell;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/**
 * What every command shares: the terminal, kubectl's flags, and a client that is made on first use.
 */
public final class Session implements AutoCloseable {
  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAMESPACE",
      scope = ScopeType.INHERIT,
      order = 100,
      description = "The namespace. Default: the context's.")
  private @Nullable String namespace;

  @Option(
      names = "--context",
      paramLabel = "CONTEXT",
      scope = ScopeType.INHERIT,
      order = 101,
      description = "The kubeconfig context to use.")
  private @Nullable String context;

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      scope = ScopeType.INHERIT,
      order = 102,
      description = "The kubeconfig file to use.")
  private @Nullable Path kubeconfig;

  private final Terminal terminal;
  private final Map<String, Logins.Line> lines = new HashMap<>();
  private final Map<String, Logins.Dial> dials = new HashMap<>();
  private @Nullable KubeApi kube;

  public Session(Terminal terminal) {
    this.terminal = terminal;
  }

  public Terminal terminal() {
    return terminal;
  }

  public KubeApi kube() {
    if (kube == null) {
      kube = KubeApi.open(kubeconfig, context, namespace);
    }
    return kube;
  }

  /**
   * A shell as the cluster's own account. It is kept, so that a site asks once for a whole command.
   */
  public Shell shell(SlurmCluster cluster, SiteSettings.Access access, SshConfigFlag config)
      throws LoginException, InterruptedException {
    Logins.Line line = lines.get(cluster.getMetadata().getUid());
    if (line == null) {
      line = Logins.asAccount(cluster, access, config, terminal);
      lines.put(cluster.getMetadata().getUid(), line);
    }
    return line.shell();
  }

  /** The way to a run's files. It is kept for the same reason. */
  public Logins.Dial dial(Run<?> run, LoginFlags flags) {
    String cluster = run.getSpec().cluster();
    return dials.computeIfAbsent(
        run.getMetadata().getNamespace() + "/" + cluster,
        absent -> Logins.forReading(kube().of(run), cluster, flags, terminal));
  }

  public Optional<String> namespaceFlag() {
    return Optional.ofNullable(namespace);
  }

  /** The flags that a suggested command needs to arrive in this namespace, after a space. */
  public String scope(String target) {
    List<String> flags = new ArrayList<>();
    if (namespace != null || !target.equals(kube().namespace())) {
      flags.addAll(List.of("-n", target));
    }
    if (context != null) {
      flags.addAll(List.of("--context", context));
    }
    if (kubeconfig != null) {
      flags.addAll(List.of("--kubeconfig", kubeconfig.toString()));
    }
    return flags.isEmpty() ? "" : " " + TextFormat.commandLine(flags);
  }

  @Override
  public void close() {
    lines.values().forEach(Logins.Line::close);
    dials.values().forEach(Logins.Dial::close);
    if (kube != null) {
      kube.client().close();
    }
  }
}
