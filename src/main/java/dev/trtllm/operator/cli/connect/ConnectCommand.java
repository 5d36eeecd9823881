package dev.trtllm.operator.cli.connect;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.Manifests;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.Runtimes;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.SpecEditor;
import dev.trtllm.operator.cli.core.SshFlags;
import dev.trtllm.operator.cli.core.Subcommand;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.ssh.KnownHosts;
import dev.trtllm.operator.ssh.Login;
import dev.trtllm.operator.ssh.Route;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Store an SSH login as a SlurmCluster, and show what it offers.",
    footer = {
      "",
      "Run it again to replace the key or to change the defaults.",
      "",
      "Examples:",
      "  kubectl trtllm connect alice@login.example.org --work-dir /shared/alice/ci",
      "  kubectl trtllm connect my-alias --setup 'module load slurm' --account ai",
      "  kubectl trtllm connect alice@login -J gate.example.org -i ~/.ssh/ci --yes"
    })
public final class ConnectCommand implements Subcommand {

  @Parameters(
      paramLabel = "[USER@]HOST[:PORT]",
      description = "The login node, or its alias in ~/.ssh/config.")
  private String destination = "";

  @Option(
      names = "--cluster",
      paramLabel = "CLUSTER",
      description = "The SlurmCluster's name. Default: default.")
  private String name = Api.DEFAULT_CLUSTER;

  @Option(
      names = "--work-dir",
      paramLabel = "PATH",
      description =
          "Shared storage for logs, images and wheels. It cannot be changed later. Default:"
              + " trtllm-operator in the account's home.")
  private @Nullable String workDir;

  @Option(
      names = "--setup",
      paramLabel = "SHELL",
      description = "What puts Slurm on PATH, if the profile does not.")
  private @Nullable String setup;

  @Option(
      names = {"-p", "--partition"},
      paramLabel = "PARTITION",
      description = "The default partition.")
  private @Nullable String partition;

  @Option(names = "--account", paramLabel = "ACCOUNT", description = "The default account.")
  private @Nullable String account;

  @Option(
      names = "--compile-partition",
      paramLabel = "PARTITION",
      description = "Where builds compile, such as a partition without GPUs.")
  private @Nullable String compilePartition;

  @Option(
      names = "--offline",
      description = "Compute nodes have no internet. --offline=false undoes it.")
  private @Nullable Boolean offline;

  @Option(
      names = "--transfer-partition",
      paramLabel = "PARTITION",
      description = "Where sources and images are fetched.")
  private @Nullable String transferPartition;

  @Option(
      names = "--runtime",
      paramLabel = "RUNTIME",
      completionCandidates = Runtimes.class,
      description = "The default runtime: ${COMPLETION-CANDIDATES}.")
  private @Nullable String runtime;

  @Option(
      names = {"-J", "--jump"},
      paramLabel = "LOGIN",
      description = "A jump host, or none. Default: as for ssh.")
  private @Nullable String jump;

  @Option(names = "--no-key", description = "The login node takes a password, and no key.")
  private boolean noKey;

  @Option(names = "--no-jump-key", description = "The jump host takes a password, and no key.")
  private boolean noJumpKey;

  @Option(
      names = "--host-key-alias",
      paramLabel = "NAME",
      description = "The real host, if HOST is a tunnel. Default: as for ssh.")
  private @Nullable String hostKeyAlias;

  @Option(
      names = "--passphrase-file",
      paramLabel = "FILE",
      description = "The passphrase of an encrypted key.")
  private @Nullable Path passphraseFile;

  @Option(
      names = "--fingerprint",
      paramLabel = "SHA256:...",
      description = "Trust only this host key. Repeat it for a jump host.")
  private List<String> pins = new ArrayList<>();

  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask for confirmation.")
  private boolean yes;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "How long to wait for Ready. Default: 60.")
  private int timeoutSeconds = 60;

  @Mixin private SshFlags ssh = new SshFlags();

  @Override
  public Exit run(Session session) throws IOException, InterruptedException {
    KubeApi kube = session.kube();
    Terminal terminal = session.terminal();
    Optional<String> objection = FieldFormat.RESOURCE_NAME.objection(name);
    if (objection.isPresent()) {
      throw Problem.usage("--cluster " + objection.get() + ".");
    }
    String home = terminal.environment().getOrDefault("HOME", System.getProperty("user.home"));
    List<String> command = ssh.ssh();
    Optional.ofNullable(jump).ifPresent(hop -> command.addAll(List.of("-o", "ProxyJump=" + hop)));
    Optional.ofNullable(hostKeyAlias)
        .ifPresent(alias -> command.addAll(List.of("-o", "HostKeyAlias=" + alias)));
    SshHost host = SshHost.resolve(destination, command, home);
    SshHost gate =
        host.jump().isPresent() ? SshHost.resolve(host.jump().get(), ssh.ssh(), home) : null;
    SlurmCluster before = kube.clusterResource(name).get();

    // Whatever the API server would refuse is found before any question is asked or key is stored.
    LoginSecret secret = new LoginSecret(kube, name + "-ssh");
    LoginSecret gateSecret = new LoginSecret(kube, name + "-jump-ssh");
    ObjectNode spec = spec(host, secret, gate, gateSecret);
    write(kube, before, spec, "/not-known-yet", true);
    CredentialsPrompt prompt = new CredentialsPrompt(terminal, yes, pins, passphraseFile);
    Login gateLogin =
        gate == null
            ? null
            : prompt.confirm(
                gate,
                noJumpKey
                    ? null
                    : CredentialsPrompt.keyFor(
                        gate,
                        gate.identities().stream().anyMatch(Files::isRegularFile)
                            ? null
                            : ssh.identity,
                        "--no-jump-key"),
                null,
                gateSecret.describe(before));
    Login login =
        prompt.confirm(
            host,
            noKey ? null : CredentialsPrompt.keyFor(host, ssh.identity, "--no-key"),
            gateLogin,
            secret.describe(before));
    String defaultWorkDir =
        new TrialLogin(new Route(List.of(login), gateLogin), ssh.config, terminal)
            .defaultWorkDir(before == null && workDir == null);
    Login stored = secret.keepingOtherHosts(login, before);

    if (gateLogin != null) {
      gateSecret.store(gateLogin.credentials());
    }
    secret.store(stored.credentials());
    for (String fallback :
        before == null ? List.<String>of() : before.getSpec().ssh().fallbackHosts()) {
      if (!KnownHosts.lists(stored.at(fallback))) {
        terminal.tell(
            "Warning: the fallback host %s cannot be used until its key is in known_hosts of Secret %s. `ssh-keyscan -p %d %1$s` prints it."
                .formatted(fallback, secret.name(), stored.port()));
      }
    }
    write(kube, before, spec, defaultWorkDir, false);
    terminal.tell("Stored. Waiting for the operator to log in.");
    Duration patience = Duration.ofSeconds(timeoutSeconds);
    SlurmCluster ready =
        new ClusterReadiness(patience).awaitLogin(() -> kube.cluster(name), before);
    if (ClusterReadiness.verdictOn(ready).filter(OperatorLogin::isNeeded).isPresent()) {
      ready = new OperatorLogin(kube, terminal, name, patience).run().cluster();
    }
    terminal.print(
        ClusterScreen.of(
            ready,
            session.scope(kube.namespace()),
            terminal.style(Terminal.Channel.OUT),
            terminal.size(Terminal.Channel.OUT).columns()));
    return Exit.OK;
  }

  /** Only what was given, so that a second connect keeps the rest. */
  private ObjectNode spec(
      SshHost host, LoginSecret secret, @Nullable SshHost gate, LoginSecret gateSecret) {
    ObjectNode spec = JsonNodeFactory.instance.objectNode();
    ObjectNode login =
        spec.putObject("ssh")
            .put("host", host.host())
            .put("port", host.port())
            .put("user", host.user())
            .put("secretName", secret.name())
            .put("hostKeyAlias", host.aliasToStore());
    if (gate == null) {
      login.putNull("jumpHost");
    } else {
      login
          .putObject("jumpHost")
          .put("host", gate.host())
          .put("port", gate.port())
          .put("user", gate.user())
          .put("secretName", gateSecret.name())
          .put("hostKeyAlias", gate.aliasToStore());
    }
    new SpecEditor(spec)
        .set("workDir", workDir)
        .set("setup", setup)
        .set("defaults.slurm.partition", partition)
        .set("defaults.slurm.account", account)
        .set("defaults.container.runtime", Runtimes.formatted(runtime))
        .set("compile.partition", compilePartition)
        .set("offline", offline)
        .set("transfer.partition", transferPartition);
    return spec;
  }

  private void write(
      KubeApi kube,
      @Nullable SlurmCluster before,
      ObjectNode spec,
      String defaultWorkDir,
      boolean dryRun) {
    ObjectNode manifest = Manifests.of("SlurmCluster", spec.deepCopy());
    manifest.withObjectProperty("metadata").put("name", name);
    if (before == null) {
      manifest
          .withObjectProperty("spec")
          .put("workDir", requireNonNullElse(workDir, defaultWorkDir));
      kube.create(manifest, dryRun, SlurmCluster.class);
    } else {
      PatchContext merge =
          new PatchContext.Builder()
              .withPatchType(PatchType.JSON_MERGE)
              .withDryRun(dryRun ? List.of("All") : null)
              .build();
      kube.untyped("SlurmCluster", name).patch(merge, manifest.toString());
    }
  }
}
