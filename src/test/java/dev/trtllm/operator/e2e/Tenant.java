package dev.trtllm.operator.e2e;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmJob;
import dev.trtllm.operator.api.TrtllmBuild;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceBuilder;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A namespace with the Secret {@code slurm-ssh} and a SlurmCluster {@code default} for the sandbox.
 */
public record Tenant(String namespace) {
  /** The tenant that most tests share. Its operator is started on first use. */
  public static Tenant shared() {
    return Common.TENANT;
  }

  public static OperatorProcess sharedOperator() {
    return Common.OPERATOR;
  }

  private static final class Common {
    static final Tenant TENANT = create("shared", "");
    static final OperatorProcess OPERATOR =
        OperatorProcess.start(
            TENANT, "--files-bind-address=127.0.0.1:0", "--channel-delay-seconds=2");
  }

  /** A tenant for a test that starts, or kills, its own operator. */
  public static Tenant create(String prefix, String clusterSpec) {
    Tenant tenant = new Tenant(Sandbox.unique(prefix));
    Sandbox.API
        .resource(
            new NamespaceBuilder()
                .withNewMetadata()
                .withName(tenant.namespace)
                .endMetadata()
                .build())
        .create();
    tenant.secret("slurm-ssh", sandboxCredentials());
    tenant.cluster("default", clusterSpec);
    return tenant;
  }

  public static Map<String, String> sandboxCredentials() {
    return Map.of(
        "ssh-privatekey",
        Sandbox.read(Path.of(Sandbox.variable("SANDBOX_SSH_KEY"))),
        "known_hosts",
        Sandbox.read(Path.of(Sandbox.variable("SANDBOX_KNOWN_HOSTS"))));
  }

  /** The same, for a relay to the sandbox's sshd. */
  public static Map<String, String> sandboxCredentials(int port) {
    Map<String, String> data = new HashMap<>(sandboxCredentials());
    data.compute(
        "known_hosts",
        (key, lines) -> lines.replace("]:" + Sandbox.variable("SANDBOX_SSH_PORT"), "]:" + port));
    return data;
  }

  /** Creates the Secret, or replaces its data. */
  public void secret(String name, Map<String, String> data) {
    Sandbox.API
        .resource(
            new SecretBuilder()
                .withNewMetadata()
                .withNamespace(namespace)
                .withName(name)
                .endMetadata()
                .withStringData(data)
                .build())
        .unlock()
        .createOr(existing -> existing.update());
  }

  public Path workDir(String cluster) {
    return Sandbox.SHARED.resolve("work").resolve(namespace + "-" + cluster);
  }

  /** A SlurmCluster for the sandbox, with {@code spec} laid over it. */
  public ClusterHandle cluster(String name, String spec) {
    String base =
        """
        ssh: {host: 127.0.0.1, port: %s, user: %s, secretName: slurm-ssh}
        workDir: %s
        transfer: {partition: cpu_datamover}
        limits: {queuePollSeconds: 2, submitsPerMinute: 6000}
        defaults: {env: [{name: MINIATURE_NO_CUDA, value: "1"}, {name: MINIATURE_LIGHT, value: "1"}]}
        """
            .formatted(Sandbox.variable("SANDBOX_SSH_PORT"), Sandbox.USER, workDir(name));
    create("SlurmCluster", name, Yaml.merge(base, spec));
    return cluster(name);
  }

  public ClusterHandle cluster(String name) {
    return new ClusterHandle(
        Sandbox.API.resources(SlurmCluster.class).inNamespace(namespace).withName(name));
  }

  /** A build whose spec is these fragments, laid over one another. */
  public RunHandle build(String... spec) {
    return namedBuild(Sandbox.unique("build"), spec);
  }

  public RunHandle namedBuild(String name, String... spec) {
    create("TrtllmBuild", name, Yaml.merge(spec));
    return findBuild(name);
  }

  public RunHandle job(String... spec) {
    return namedJob(Sandbox.unique("job"), spec);
  }

  public RunHandle namedJob(String name, String... spec) {
    create("SlurmJob", name, Yaml.merge(spec));
    return findJob(name);
  }

  public RunHandle findBuild(String name) {
    return new RunHandle(
        namespace,
        name,
        Sandbox.API.resources(TrtllmBuild.class).inNamespace(namespace).withName(name));
  }

  public RunHandle findJob(String name) {
    return new RunHandle(
        namespace,
        name,
        Sandbox.API.resources(SlurmJob.class).inNamespace(namespace).withName(name));
  }

  public Program kubectl(String... arguments) {
    return kubectlWith("", arguments);
  }

  public Program kubectlWith(String input, String... arguments) {
    return Program.withInput(
        input,
        Stream.concat(Stream.of("kubectl", "--namespace", namespace), Stream.of(arguments))
            .toArray(String[]::new));
  }

  private void create(String kind, String name, Map<String, Object> spec) {
    GenericKubernetesResource resource =
        new GenericKubernetesResourceBuilder()
            .withApiVersion(Api.GROUP + "/" + Api.VERSION)
            .withKind(kind)
            .withNewMetadata()
            .withNamespace(namespace)
            .withName(name)
            .endMetadata()
            .addToAdditionalProperties("spec", spec)
            .build();
    Sandbox.API
        .resource(resource)
        .fieldValidation(io.fabric8.kubernetes.client.dsl.FieldValidateable.Validation.STRICT)
        .create();
  }
}
