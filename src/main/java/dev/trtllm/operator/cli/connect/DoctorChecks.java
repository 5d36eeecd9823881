package dev.trtllm.operator.cli.connect;

import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.ContainerOptions;
import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.cli.core.ApiProblems;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.Logins;
import dev.trtllm.operator.cli.core.Manifests;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.Runtimes;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.SshConfigFlag;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.site.Probe;
import dev.trtllm.operator.site.SiteSettings;
import dev.trtllm.operator.slurm.SlurmConfig;
import dev.trtllm.operator.slurm.SlurmException;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.text.Script;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Tries each link between the user and a job in turn, up to the first that is broken. */
final class DoctorChecks {
  private static final Script RUNTIMES = Script.load(DoctorChecks.class, "runtimes.sh");

  private final KubeApi kube;
  private final String name;
  private final SshConfigFlag config;
  private final Terminal terminal;
  private final ClusterReadiness readiness;
  private final Consumer<Finding> report;
  private String link = "";

  /** How a link was found. */
  enum State {
    OK,
    BROKEN,
    UNCHECKED;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** For a broken link, the message says how to fix it. */
  record Finding(String link, State state, String message) {}

  DoctorChecks(
      Session session,
      String name,
      SshConfigFlag config,
      Duration patience,
      Consumer<Finding> report) {
    this.kube = session.kube();
    this.terminal = session.terminal();
    this.config = config;
    this.name = name;
    this.readiness = new ClusterReadiness(patience);
    this.report = report;
  }

  void run() throws InterruptedException {
    try {
      link = "CRDs";
      kube.requireCrds();
      found(State.OK, "all three are installed");
      link = "Operator";
      operator();
      link = "SlurmCluster";
      SlurmCluster cluster = kube.cluster(name);
      found(State.OK, name + " in namespace " + kube.namespace());
      link = "Secret";
      Optional<SiteSettings> settings = secret(cluster);
      if (settings.isPresent()) {
        site(cluster, settings.get());
      }
      link = "Ready";
      operatorLogin();
    } catch (Problem | KubernetesClientException | IOException e) {
      found(State.BROKEN, Problem.explain(e).getMessage());
    }
  }

  /**
   * A status may be left from an operator that has since died, and the operator may run anywhere.
   * So it is asked to answer a SlurmCluster that has no Secret, and so is never dialled.
   */
  private void operator() throws InterruptedException {
    ObjectNode spec = JsonNodeFactory.instance.objectNode().put("workDir", "/doctor");
    spec.putObject("ssh")
        .put("host", "doctor.invalid")
        .put("user", "doctor")
        .put("secretName", "doctor-" + UUID.randomUUID());
    ObjectNode manifest = Manifests.of("SlurmCluster", spec);
    manifest.withObjectProperty("metadata").put("generateName", "doctor-");
    Resource<SlurmCluster> probe;
    try {
      probe =
          kube.clusterResource(
              kube.create(manifest, false, SlurmCluster.class).getMetadata().getName());
    } catch (KubernetesClientException e) {
      if (!ApiProblems.isForbidden(e)) {
        throw e;
      }
      found(State.UNCHECKED, "you may not create a SlurmCluster for it to answer");
      return;
    }
    Thread onInterrupt = new Thread(probe::delete);
    Runtime.getRuntime().addShutdownHook(onInterrupt);
    try {
      Predicate<SlurmCluster> answered = seen -> ClusterReadiness.of(seen).isPresent();
      if (!answered.test(readiness.await(probe::require, answered))) {
        throw broken(
            "No operator answered in namespace %s within %d s. If `helm list -A` does not show it, install it. If it does, read its Pod's log, and check that it watches this namespace."
                .formatted(kube.namespace(), readiness.patience().toSeconds()));
      }
      found(State.OK, "it answers in namespace " + kube.namespace());
    } finally {
      Runtime.getRuntime().removeShutdownHook(onInterrupt);
      probe.delete();
    }
  }

  private Optional<SiteSettings> secret(SlurmCluster cluster) {
    try {
      SiteSettings settings = kube.settings(cluster);
      found(
          State.OK,
          cluster.getSpec().ssh().secretName()
              + (settings.access().route().logins().get(0).credentials().hasKey()
                  ? " has a key and known_hosts"
                  : " has known_hosts, and no key"));
      return Optional.of(settings);
    } catch (KubernetesClientException e) {
      if (!ApiProblems.isForbidden(e)) {
        throw e;
      }
      found(
          State.UNCHECKED,
          "you may not read it, so SSH, Slurm, workDir and the runtime are not tried from here");
      return Optional.empty();
    }
  }

  private void site(SlurmCluster cluster, SiteSettings settings)
      throws IOException, InterruptedException {
    link = "SSH";
    Logins.Line opened;
    try {
      opened = Logins.asAccount(cluster, settings.access(), config, terminal);
    } catch (LoginException e) {
      if (e.kind() != LoginException.Kind.SECOND_FACTOR_REQUIRED || terminal.canAsk()) {
        throw e;
      }
      found(State.UNCHECKED, e.getMessage());
      return;
    }
    try (Logins.Line line = opened) {
      found(State.OK, "logged in as " + line.account());
      Shell shell = line.shell();

      link = "Slurm";
      Probe probe = Probe.run(shell, settings);
      if (probe.missing() != null) {
        throw broken(
            "%s is not on the account's PATH. Say what puts it there, as in `kubectl trtllm connect --setup 'module load slurm'`."
                .formatted(probe.missing()));
      }
      slurm(shell);

      link = "workDir";
      if (probe.unwritable() != null) {
        throw broken(
            "Cannot write to %s: %s. Fix that on the cluster, or delete the SlurmCluster and connect with another --work-dir."
                .formatted(settings.workDir(), probe.unwritable()));
      }
      found(State.OK, settings.workDir() + " is writable");

      link = "Runtime";
      runtime(
          InheritedSettings.from(cluster.getSpec()).container().runtimeOrDefault(),
          shell.run(new Command(RUNTIMES)).stdout().lines().toList());
    }
  }

  private void slurm(Shell shell) throws IOException {
    try {
      SlurmConfig config = Logins.slurm(shell).config();
      found(State.OK, "version " + config.version() + " answers as " + config.clusterName());
    } catch (SlurmException e) {
      throw broken(
          e.getMessage()
              + ". Slurm's controller may be down; `scontrol ping` on the login node must work.");
    }
  }

  private void runtime(ContainerOptions.RuntimeName wanted, List<String> present) {
    String runtime = Runtimes.nameOf(wanted);
    if (wanted == ContainerOptions.RuntimeName.NONE) {
      found(State.OK, "None: builds run on the node itself");
    } else if (present.contains(runtime)) {
      found(State.OK, runtime + " is on the login node");
    } else if (wanted == ContainerOptions.RuntimeName.DOCKER) {
      found(
          State.UNCHECKED,
          "Docker is usually on compute nodes only; `srun docker version` shows it");
    } else {
      throw broken(
          (wanted == ContainerOptions.RuntimeName.ENROOT
                  ? "srun has no --container-image, so pyxis, which Enroot needs, is missing"
                  : "apptainer is not on the account's PATH")
              + ". Load it with --setup, or choose another with `kubectl trtllm connect --runtime "
              + present.stream().findFirst().orElse("None")
              + "`.");
    }
  }

  /** The operator has another network and other rights than this machine. */
  private void operatorLogin() throws InterruptedException {
    SlurmCluster cluster =
        readiness.await(
            () -> kube.cluster(name), seen -> ClusterReadiness.verdictOn(seen).isPresent());
    Condition ready =
        ClusterReadiness.verdictOn(cluster)
            .orElseThrow(
                () ->
                    broken(
                        "The operator has not reported on this SlurmCluster. Read its Pod's log."));
    if (!ready.holds()) {
      throw broken("The operator reports " + ready.reason() + ": " + ready.message());
    }
    found(State.OK, "the operator is logged in");
  }

  private void found(State state, String message) {
    report.accept(new Finding(link, state, message));
  }

  private static Problem broken(String message) {
    return new Problem(Exit.FAILED, message);
  }
}
