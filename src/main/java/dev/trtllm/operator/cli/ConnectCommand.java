package dev.trtllm.operator.cli;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.Spelling;
import dev.trtllm.operator.ssh.Connection;
import dev.trtllm.operator.ssh.Credentials;
import dev.trtllm.operator.ssh.Login;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.text.Script;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Callable;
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
final class ConnectCommand implements Callable<Exit> {
  private static final Script HOME = Script.load(ConnectCommand.class, "home.sh");
  private static final String MANAGED_BY = "app.kubernetes.io/managed-by";
  private static final String PLUGIN = "kubectl-trtllm";

  @Parameters(
      paramLabel = "[USER@]HOST[:PORT]",
      description = "The login node, or its alias in ~/.ssh/config.")
  private String destination = "";

  @Option(
      names = "--cluster",
      paramLabel = "CLUSTER",
      description = "The SlurmCluster's name. Default: default.")
  private String name = "default";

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

  private final Session session;

  ConnectCommand(Session session) {
    this.session = session;
  }

  @Override
  public Exit call() throws IOException, InterruptedException {
    Kube kube = session.kube();
    Terminal terminal = session.terminal();
    Spelling.RESOURCE_NAME
        .objection(name)
        .ifPresent(
            objection -> {
              throw Problem.usage("--cluster " + objection + ".");
            });
    String home = terminal.environment().getOrDefault("HOME", System.getProperty("user.home"));
    List<String> command = ssh.ssh();
    Optional.ofNullable(jump).ifPresent(hop -> command.addAll(List.of("-o", "ProxyJump=" + hop)));
    SshHost host = SshHost.resolve(destination, command, home);
    SshHost gate =
        host.jump().isPresent() ? SshHost.resolve(host.jump().get(), ssh.ssh(), home) : null;
    SlurmCluster before = kube.clusterResource(name).get();

    // Whatever the API server would refuse is found before any question is asked or key is stored.
    ObjectNode spec = spec(host, gate);
    write(before, spec, "/not-known-yet", true);
    String secret = name + "-ssh";
    String gateSecret = name + "-jump-ssh";
    LoginInterview interview = new LoginInterview(terminal, yes, pins, passphraseFile);
    Login gateLogin =
        gate == null
            ? null
            : interview.conduct(
                gate,
                gate.identities().stream().anyMatch(Files::isRegularFile) ? null : ssh.identity,
                null,
                describe(gateSecret, before));
    Login login = interview.conduct(host, ssh.identity, gateLogin, describe(secret, before));
    String remoteHome;
    try (Connection connection = Connection.open(login, gateLogin, "", Logins.TIMEOUT)) {
      remoteHome =
          connection.firstShell().run(new dev.trtllm.operator.ssh.Command(HOME)).stdout().strip();
    } catch (LoginException e) {
      throw e.kind() == LoginException.Kind.HOST_KEY_CHANGED
          ? new Problem(
              Exit.DENIED,
              e.getMessage().split(", but ", 2)[0]
                  + ", but your known_hosts has another. If the site confirms the change, forget"
                  + " the old one with `ssh-keygen -R`.")
          : Problem.of(e);
    }

    if (gateLogin != null) {
      store(gateSecret, gateLogin.credentials());
    }
    store(secret, login.credentials());
    write(before, spec, remoteHome + "/trtllm-operator", false);
    terminal.tell("Stored. Waiting for the operator to log in.");
    SlurmCluster ready = awaitReady(before == null ? Optional.empty() : Kube.readiness(before));
    terminal.print(
        ClusterScreen.of(
            ready,
            session.scope(kube.namespace()),
            terminal.style(Terminal.Channel.OUT),
            terminal.size(Terminal.Channel.OUT).columns()));
    return Exit.OK;
  }

  /** Only what was given, so that a second connect keeps the rest. */
  private ObjectNode spec(SshHost host, @Nullable SshHost gate) {
    ObjectNode spec = JsonNodeFactory.instance.objectNode();
    ObjectNode login =
        spec.putObject("ssh")
            .put("host", host.host())
            .put("port", host.port())
            .put("user", host.user())
            .put("secretName", name + "-ssh");
    if (gate == null) {
      login.putNull("jumpHost");
    } else {
      login
          .putObject("jumpHost")
          .put("host", gate.host())
          .put("port", gate.port())
          .put("user", gate.user())
          .put("secretName", name + "-jump-ssh");
    }
    new SpecEditor(spec)
        .set("workDir", workDir)
        .set("setup", setup)
        .set("defaults.slurm.partition", partition)
        .set("defaults.slurm.account", account)
        .set("defaults.container.runtime", Runtimes.spelled(runtime))
        .set("transfer.partition", transferPartition);
    return spec;
  }

  private void write(
      @Nullable SlurmCluster before, ObjectNode spec, String defaultWorkDir, boolean dryRun) {
    ObjectNode manifest = Manifests.of("SlurmCluster", spec.deepCopy());
    manifest.withObjectProperty("metadata").put("name", name);
    if (before == null) {
      manifest
          .withObjectProperty("spec")
          .put("workDir", requireNonNullElse(workDir, defaultWorkDir));
      session.kube().create(manifest, dryRun, SlurmCluster.class);
    } else {
      PatchContext merge =
          new PatchContext.Builder()
              .withPatchType(PatchType.JSON_MERGE)
              .withDryRun(dryRun ? List.of("All") : null)
              .build();
      session.kube().untyped("SlurmCluster", name).patch(merge, manifest.toString());
    }
  }

  private String describe(String secret, @Nullable SlurmCluster before) {
    Kube kube = session.kube();
    Secret existing = kube.client().secrets().inNamespace(kube.namespace()).withName(secret).get();
    boolean ours =
        existing == null
            || PLUGIN.equals(existing.getMetadata().getLabels().get(MANAGED_BY))
            || (before != null && before.getSpec().ssh().secretName().equals(secret));
    if (!ours) {
      throw new Problem(
          Exit.FAILED,
          "Secret "
              + secret
              + " exists and serves something else. Choose another name with --cluster.");
    }
    return "Secret "
        + secret
        + " in namespace "
        + kube.namespace()
        + (existing == null ? "" : ", replacing its keys");
  }

  private void store(String secret, Credentials credentials) {
    Map<String, String> data =
        new TreeMap<>(
            Map.of(
                "ssh-privatekey",
                credentials.privateKey(),
                "known_hosts",
                credentials.knownHosts()));
    Optional.ofNullable(credentials.certificate())
        .ifPresent(text -> data.put("ssh-certificate", text));
    Optional.ofNullable(credentials.passphrase()).ifPresent(text -> data.put("passphrase", text));
    Resource<Secret> resource =
        session.kube().client().secrets().inNamespace(session.kube().namespace()).withName(secret);
    Secret existing = resource.get();
    Secret wanted =
        (existing == null ? new SecretBuilder() : new SecretBuilder(existing))
            .editOrNewMetadata()
            .withName(secret)
            .addToLabels(MANAGED_BY, PLUGIN)
            .endMetadata()
            .withData(Map.<String, String>of())
            .withStringData(data)
            .build();
    Resource<Secret> replacement =
        session.kube().client().secrets().inNamespace(session.kube().namespace()).resource(wanted);
    if (existing == null) {
      replacement.create();
    } else {
      replacement.update();
    }
  }

  /** A new key leaves the generation as it was, so a refusal from before it is no answer yet. */
  private SlurmCluster awaitReady(Optional<Condition> stale) throws InterruptedException {
    Instant deadline = Instant.now().plusSeconds(timeoutSeconds);
    Pace pace = new Pace(Duration.ofSeconds(1));
    while (true) {
      SlurmCluster cluster = session.kube().cluster(name);
      Optional<Condition> ready = Kube.readiness(cluster);
      if (ready.filter(condition -> condition.status().equals(Condition.TRUE)).isPresent()) {
        return cluster;
      }
      boolean late = Instant.now().isAfter(deadline);
      Optional<Condition> refusal =
          ready.filter(condition -> condition.status().equals(Condition.FALSE));
      if (refusal.isPresent()
          && (late
              || stale
                  .map(Condition::message)
                  .filter(old -> old.equals(refusal.get().message()))
                  .isEmpty())) {
        throw new Problem(
            Exit.FAILED,
            "SlurmCluster %s is stored, but not ready (%s): %s"
                .formatted(name, refusal.get().reason(), refusal.get().message()));
      }
      if (late) {
        throw new Problem(
            Exit.FAILED,
            "SlurmCluster %s is stored, but the operator has not answered in %d s. Run `kubectl trtllm doctor`."
                .formatted(name, timeoutSeconds));
      }
      pace.pause();
    }
  }
}
