package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.RunStatus;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Logins reach a registry as they were written. enroot is a stand-in, over the real curl. */
class RegistryLoginIT {
  private final Tenant tenant = Tenant.shared();
  private final String cluster = Sandbox.unique("logins");

  @ParameterizedTest
  @CsvSource({"Enroot, basic", "Enroot, token", "Apptainer, basic", "Docker, basic"})
  void anyUserAndPasswordWork(String runtime, String kind) {
    tenant.cluster(cluster, "");
    Map<String, Object> logins = Registries.awkwardLogins();

    // Each with an image of its own, since one import would serve them all.
    List<RunHandle> jobs =
        logins.entrySet().stream()
            .map(
                login -> {
                  String name = Sandbox.unique("private") + ":1";
                  Registries.publish(Stream.of(name));
                  return job(runtime, kind, name, login.getKey(), (String) login.getValue());
                })
            .toList();

    assertThat(jobs).hasSize(4);
    for (RunHandle job : jobs) {
      RunStatus status = job.awaitSuccess();
      String shown = Yaml.json(status) + Sandbox.read(Path.of(status.jobs().get(0).logPath()));
      logins.forEach(
          (user, password) ->
              assertThat(shown)
                  .doesNotContain((String) password, Registries.base64(user, (String) password)));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "basic, 1.3.0, wrong, ImageAuthFailed",
    "token, 1.3.0, wrong, ImageAuthFailed",
    "basic, 1.3.0, none, ImageAuthFailed",
    "token, 1.3.0, none, ImageAuthFailed",
    "token, 0.0.0, right, ImageNotFound"
  })
  void aRefusedLoginIsToldFromAMissingImage(String kind, String tag, String login, String reason) {
    tenant.cluster(cluster, "");
    String password = Map.of("right", Registries.PASSWORD, "wrong", "a b", "none", "").get(login);

    job("Enroot", kind, "miniature/devel:" + tag, Registries.USER, password).awaitFailure(reason);
  }

  @Test
  void aRegistryThatAsksForNoLoginIsSentNone() {
    tenant.cluster(cluster, "");
    Registries.publish(Stream.of("open/devel:1"));

    job("Enroot", "token", "open/devel:1", Registries.USER, Registries.PASSWORD).awaitSuccess();
  }

  @Test
  void dockerHubsNamesAndDigestsWorkWithEnroot3And4() {
    tenant.cluster(cluster, Registries.AS_PUBLIC);
    tenant.secret(
        cluster,
        Registries.pullSecret("https://index.docker.io/v1/", Registries.USER, Registries.PASSWORD));
    String digest = "@" + Registries.digest("miniature/devel", "1.3.0");
    Map<String, Integer> versions =
        Map.of(
            "miniature:1.3.0",
            3,
            "index.docker.io/miniature/devel:1.3.0",
            3,
            "docker.io/miniature/devel" + digest,
            3,
            "registry-1.docker.io/miniature/devel:1.3.0" + digest,
            4);

    versions.entrySet().stream()
        .map(
            image ->
                tenant.job(
                    "clusterName: " + cluster,
                    "container: {image: '%s', pullSecretName: %s}"
                        .formatted(image.getKey(), cluster),
                    "env: [{name: SANDBOX_ENROOT_VERSION, value: '%d'}]"
                        .formatted(image.getValue()),
                    "command: [cat, /etc/sandbox-image]"))
        .toList()
        .forEach(RunHandle::awaitSuccess);
  }

  private RunHandle job(String runtime, String kind, String name, String user, String password) {
    String registry = kind.equals("token") ? Registries.TOKEN : Registries.BASIC;
    String secret = Sandbox.unique("login");
    tenant.secret(secret, Registries.pullSecret(registry, user, password));
    return tenant.job(
        "clusterName: " + cluster,
        "container: {runtime: %s, image: '%s/%s', pullSecretName: %s}"
            .formatted(runtime, registry, name, secret),
        "command: [cat, /etc/sandbox-image]");
  }
}
