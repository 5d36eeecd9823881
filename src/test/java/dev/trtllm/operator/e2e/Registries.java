package dev.trtllm.operator.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.text.Sha256;
import java.util.Base64;
import java.util.Map;
import java.util.stream.Stream;

/** The sandbox's registry, which takes a password, and its front, which takes tokens. */
final class Registries {
  static final String BASIC = Sandbox.variable("SANDBOX_REGISTRY");
  static final String TOKEN = BASIC.replace("127.0.0.1", "127.0.0.2");
  static final String USER = Sandbox.variable("SANDBOX_REGISTRY_USER");
  static final String PASSWORD = Sandbox.variable("SANDBOX_REGISTRY_PASSWORD");

  /** For a SlurmCluster whose jobs find the sandbox's images under NGC's and Docker Hub's names. */
  static final String AS_PUBLIC =
      "setup: 'PATH=" + Sandbox.DIRECTORY.resolve("public-registries") + ":$PATH'";

  private Registries() {}

  /** Further users that both know, with passwords that are hard to pass on. */
  static Map<String, Object> awkwardLogins() {
    return Yaml.parse(Sandbox.read(Sandbox.DIRECTORY.resolve("etc/registry-logins.json")));
  }

  static String base64(String user, String password) {
    return Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
  }

  static Map<String, String> pullSecret(String registry, String user, String password) {
    return Map.of(
        ".dockerconfigjson",
        Yaml.json(Map.of("auths", Map.of(registry, Map.of("auth", base64(user, password))))));
  }

  /** Pushes the sandbox's image under further names, each {@code repository:tag}. */
  static void publish(Stream<String> names) {
    Stream<String> program =
        Stream.of(
            "python3",
            "hack/sandbox.d/programs/push_image.py",
            BASIC.substring(BASIC.indexOf(':') + 1),
            Sandbox.DIRECTORY.resolve("var/image.tar").toString());
    Program.output(Stream.concat(program, names).toArray(String[]::new));
  }

  static String digest(String repository, String tag) {
    String manifest =
        Program.output(
            "curl",
            "--silent",
            "--fail",
            "--noproxy",
            "*",
            "--user",
            USER + ":" + PASSWORD,
            "--header",
            "Accept: application/vnd.docker.distribution.manifest.v2+json",
            "http://" + BASIC + "/v2/" + repository + "/manifests/" + tag);
    return "sha256:" + Sha256.prefix(manifest, 64);
  }
}
