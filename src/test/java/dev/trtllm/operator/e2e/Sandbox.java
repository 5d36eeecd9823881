package dev.trtllm.operator.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.api.model.authentication.TokenRequestBuilder;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.core.ConditionFactory;

/** The running sandbox, as {@code hack/sandbox env} describes it. */
public final class Sandbox {
  public static final Path DIRECTORY = Path.of(variable("SANDBOX_DIR"));
  public static final Path SHARED = Path.of(variable("SANDBOX_SHARED"));
  public static final String IMAGE = variable("SANDBOX_IMAGE");
  public static final String USER = variable("SANDBOX_SSH_USER");
  public static final String USER_ID = read(DIRECTORY.resolve("etc/passwd")).split(":", -1)[2];
  public static final KubernetesClient API = connect();

  private static final AtomicInteger NAMES = new AtomicInteger();
  private static final String SESSION =
      Long.toString(System.currentTimeMillis() / 1000 % 1_000_000, 36);

  private Sandbox() {}

  public static String variable(String name) {
    return requireNonNull(
        System.getenv(name), name + " is not set: run these tests through hack/test");
  }

  /** A name that no other test has, nor an earlier run on the same sandbox. */
  public static String unique(String prefix) {
    return prefix + "-" + SESSION + "-" + NAMES.incrementAndGet();
  }

  /** Generous, as many tests share two cores. Only a failing test waits it out. */
  public static ConditionFactory eventually(String what) {
    return await(what)
        .atMost(Duration.ofMinutes(2))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(200))
        .pollInSameThread();
  }

  public static void stop(String service) {
    Program.output("hack/sandbox", "stop", service);
  }

  public static void start(String service) {
    Program.output("hack/sandbox", "start", service);
  }

  /** One field of a job, as squeue has it. */
  public static String squeue(String id, String format) {
    return Program.output(
        "squeue", "--noheader", "--states=all", "--jobs=" + id, "--format=" + format);
  }

  /** Accounting's lines of "id state" for the jobs that started from scripts under a directory. */
  public static List<String> startedJobs(String directory) {
    return Program.output(
            "sacct",
            "--noheader",
            "--allocations",
            "--parsable2",
            "--starttime=now-3hours",
            "--format=JobID,State,NodeList,SubmitLine")
        .lines()
        .map(line -> line.split("\\|", 4))
        .filter(
            row -> row.length == 4 && row[3].contains(directory + "/") && row[2].startsWith("node"))
        .map(row -> row[0] + " " + row[1])
        .toList();
  }

  public static void ensureNamespace(String name) {
    API.resource(new NamespaceBuilder().withNewMetadata().withName(name).endMetadata().build())
        .serverSideApply();
  }

  /** A kubeconfig with a token of this ServiceAccount, as its pods would have. */
  public static Path kubeconfigOf(String namespace, String account) {
    String token =
        API.serviceAccounts()
            .inNamespace(namespace)
            .withName(account)
            .tokenRequest(
                new TokenRequestBuilder()
                    .withNewSpec()
                    .withExpirationSeconds(Duration.ofDays(1).toSeconds())
                    .endSpec()
                    .build())
            .getStatus()
            .getToken();
    return write(
        DIRECTORY.resolve("var/kubeconfigs").resolve(unique(account)),
        read(Path.of(variable("KUBECONFIG")))
            .replaceFirst("token: .*", "token: " + token)
            .replaceFirst("namespace: .*", "namespace: " + namespace));
  }

  public static String read(Path file) {
    try {
      return Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8) : "";
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static Path write(Path file, String text) {
    try {
      Files.createDirectories(file.getParent());
      return Files.writeString(file, text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static KubernetesClient connect() {
    Program.output("kubectl", "apply", "--server-side", "--force-conflicts", "-f", "crds");
    Program.output("kubectl", "wait", "--for=condition=Established", "-f", "crds");
    return new KubernetesClientBuilder()
        .withConfig(new ConfigBuilder().withRequestRetryBackoffLimit(3).build())
        .build();
  }
}
