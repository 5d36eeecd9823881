package dev.trtllm.operator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmJob;
import dev.trtllm.operator.ssh.InProcessServer;
import dev.trtllm.operator.ssh.Login;
import dev.trtllm.operator.text.Script;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.server.mock.EnableKubernetesMockClient;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The whole operator with nothing but a JDK and bash: a mock API server, which checks no schema, an
 * SSH server in this process, and a stand-in for Slurm.
 */
@EnableKubernetesMockClient(crud = true)
class ApplicationTest {
  KubernetesClient client;

  @TempDir Path home;

  private InProcessServer server;
  private Application application;

  @BeforeEach
  void start() throws IOException, InterruptedException {
    for (File crd : new File("crds").listFiles()) {
      client
          .resource(
              client
                  .getKubernetesSerialization()
                  .unmarshal(Files.readString(crd.toPath()), CustomResourceDefinition.class))
          .create();
    }
    server = new InProcessServer(home);
    server.profile(Script.load(getClass(), "slurm-stand-in.sh").text());
    Login login = server.login();
    client
        .resource(
            new SecretBuilder()
                .withNewMetadata()
                .withName("ssh")
                .endMetadata()
                .addToData("ssh-privatekey", base64(login.credentials().privateKey()))
                .addToData("known_hosts", base64(login.credentials().knownHosts()))
                .build())
        .create();
    create(
        SlurmCluster.class,
        "default",
        "{ssh: {host: 127.0.0.1, port: %d, user: alice, secretName: ssh}, workDir: %s/work}"
            .formatted(login.port(), home));

    Flags flags = new Flags();
    flags
        .parser(Map.of())
        .parseArgs("--metrics-bind-address=127.0.0.1:0", "--namespaces=" + client.getNamespace());
    application = new Application(client, flags, () -> {});
    application.run(() -> {});
  }

  @AfterEach
  void stop() throws IOException {
    application.close();
    server.close();
  }

  @Test
  void aScriptIsSubmittedFollowedAndDiagnosed() {
    create(
        SlurmJob.class,
        "train",
        "{script: 'echo \"$GREETING\"; trian.py', env: [{name: GREETING, value: \"it's $HOME\"}]}");

    RunStatus status = finished("train");

    assertThat(status)
        .extracting(RunStatus::phase, RunStatus::reason, RunStatus::jobId, RunStatus::duration)
        .containsExactly(Phase.FAILED, "CommandNotFound", "7", "1m");
    assertThat(status.failure().excerpt()).startsWith("it's $HOME\n");
    assertThat(Path.of(status.jobs().get(0).directory(), "receipt")).isSymbolicLink();
  }

  @Test
  void whatNoSchemaRefusedFailsItsOwnResourceOnly() {
    create(SlurmJob.class, "bad", "{script: 'true', slurm: {partition: 'a; touch pwned'}}");
    create(
        SlurmJob.class,
        "evaluated",
        "{script: 'true', env: [{name: OPTIND, value: 'a[$(touch pwned)]'}]}");
    create(SlurmJob.class, "good", "{script: 'true'}");

    assertThat(finished("bad").reason()).isEqualTo("InvalidSpec");
    assertThat(finished("bad").message()).startsWith("spec.slurm.partition: must be a name");
    assertThat(finished("evaluated").message()).startsWith("spec.env[0].name: bash would run");
    assertThat(finished("good").phase()).isEqualTo(Phase.SUCCEEDED);
  }

  private RunStatus finished(String name) {
    return await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> client.resources(SlurmJob.class).withName(name).require().statusOrNew(),
            RunStatus::hasFinished);
  }

  private void create(Class<? extends HasMetadata> kind, String name, String spec) {
    client
        .resource(
            client
                .getKubernetesSerialization()
                .unmarshal("metadata: {name: " + name + "}\nspec: " + spec, kind))
        .create();
  }

  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }
}
