package dev.trtllm.operator.kube;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterSpec;
import dev.trtllm.operator.api.schema.SpecValidator;
import dev.trtllm.operator.attempt.WorkDirLayout;
import dev.trtllm.operator.run.TimeLimit;
import dev.trtllm.operator.site.SiteProblem;
import dev.trtllm.operator.site.SiteSettings;
import dev.trtllm.operator.ssh.Credentials;
import dev.trtllm.operator.ssh.Login;
import dev.trtllm.operator.ssh.Route;
import dev.trtllm.operator.tracker.Limits;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/** Turns a SlurmCluster and its Secrets into what a site needs. */
public final class ClusterSettings {
  private static final String KEY = "ssh-privatekey";
  public static final String KNOWN_HOSTS = "known_hosts";
  private static final String CERTIFICATE = "ssh-certificate";
  private static final String PASSPHRASE = "passphrase";

  /** The resource or a Secret is not usable. */
  public static final class Unusable extends Exception {
    private final String reason;

    Unusable(String reason, String message) {
      super(message);
      this.reason = reason;
    }

    public SiteProblem trouble() {
      return new SiteProblem(reason, requireNonNull(getMessage()), true);
    }
  }

  private ClusterSettings() {}

  /** {@code secrets} gives the data of a Secret in the cluster's namespace. */
  public static SiteSettings of(
      SlurmCluster cluster,
      Function<String, Optional<Map<String, String>>> secrets,
      Duration fileLag)
      throws Unusable {
    SlurmClusterSpec spec = cluster.getSpec();
    Optional<String> misspelled = SpecValidator.objection(spec);
    if (misspelled.isPresent()) {
      throw new Unusable("InvalidSpec", misspelled.get());
    }
    SlurmClusterSpec.Ssh ssh = spec.ssh();
    Login login =
        new Login(
            ssh.host(),
            ssh.portOrDefault(),
            ssh.user(),
            credentials(ssh.secretName(), secrets),
            ssh.hostKeyAlias());
    SlurmClusterSpec.JumpHost gate = ssh.jumpHost();
    Login jump =
        gate == null
            ? null
            : new Login(
                gate.host(),
                gate.portOrDefault(),
                requireNonNullElse(gate.user(), ssh.user()),
                credentials(requireNonNullElse(gate.secretName(), ssh.secretName()), secrets),
                gate.hostKeyAlias());
    Route route =
        new Route(
            Stream.concat(Stream.of(login), ssh.fallbackHosts().stream().map(login::at)).toList(),
            jump);

    SlurmClusterSpec.LoadLimits limits =
        requireNonNullElse(spec.limits(), new SlurmClusterSpec.LoadLimits(null, null, null));
    String workDir = InheritedSettings.from(spec).workDir();
    return new SiteSettings(
        new SiteSettings.Access(route, requireNonNullElse(spec.setup(), "").replace("\r\n", "\n")),
        workDir,
        new WorkDirLayout(workDir)
            .markers(cluster.getMetadata().getNamespace(), cluster.getMetadata().getName()),
        new Limits(
            requireNonNullElse(limits.maxJobs(), 1000),
            requireNonNullElse(limits.submitsPerMinute(), 120),
            Duration.ofSeconds(requireNonNullElse(limits.queuePollSeconds(), 30)),
            fileLag),
        Optional.ofNullable(ssh.maxLoginDuration())
            .map(TimeLimit::forSlurm)
            .flatMap(TimeLimit::parse)
            .orElse(null));
  }

  /** The data of a Secret from which {@link #of} reads these credentials. */
  public static Map<String, String> secretData(Credentials credentials) {
    Map<String, String> data = new TreeMap<>(Map.of(KNOWN_HOSTS, credentials.knownHosts()));
    if (credentials.hasKey()) {
      data.put(KEY, credentials.privateKey());
    }
    Optional.ofNullable(credentials.certificate()).ifPresent(text -> data.put(CERTIFICATE, text));
    Optional.ofNullable(credentials.passphrase()).ifPresent(text -> data.put(PASSPHRASE, text));
    return data;
  }

  private static Credentials credentials(
      String name, Function<String, Optional<Map<String, String>>> secrets) throws Unusable {
    Map<String, String> data =
        secrets
            .apply(name)
            .orElseThrow(
                () ->
                    new Unusable(
                        "SecretNotFound",
                        "There is no Secret %s in this namespace, or the operator may not read it. Create it with `kubectl create secret generic %s --from-file=%s=KEY_FILE --from-file=%s=KNOWN_HOSTS_FILE`."
                            .formatted(name, name, KEY, KNOWN_HOSTS)));
    // Beside any other entry, a missing key is more likely to be misnamed than left out.
    boolean keyless = data.keySet().equals(Set.of(KNOWN_HOSTS));
    return new Credentials(
        "Secret " + name,
        keyless ? "" : required(data, name, KEY, "the private key, such as ~/.ssh/id_ed25519"),
        data.get(CERTIFICATE),
        data.get(PASSPHRASE),
        required(
            data,
            name,
            KNOWN_HOSTS,
            "the login node's line from ~/.ssh/known_hosts, or the output of ssh-keyscan"));
  }

  private static String required(Map<String, String> data, String secret, String key, String what)
      throws Unusable {
    String value = data.getOrDefault(key, "");
    if (value.isBlank()) {
      throw new Unusable(
          "SecretKeyMissing",
          "Secret %s has no key %s, or it is empty (its keys: %s). Store %s under that name."
              .formatted(secret, key, String.join(", ", new TreeSet<>(data.keySet())), what));
    }
    return value;
  }
}
