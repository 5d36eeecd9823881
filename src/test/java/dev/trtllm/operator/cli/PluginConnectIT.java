package dev.trtllm.operator.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.trtllm.operator.api.SlurmClusterSpec;
import dev.trtllm.operator.api.SlurmOptions;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code connect} and {@code doctor}. */
class PluginConnectIT {
  private static final Path KEY = Path.of(Sandbox.variable("SANDBOX_SSH_KEY"));
  private static final Path KNOWN = Path.of(Sandbox.variable("SANDBOX_KNOWN_HOSTS"));

  private final Tenant tenant = Tenant.shared();
  private final Caller caller = Caller.in(tenant);
  private final String name = Sandbox.unique("site");
  private final Path noHosts = caller.home().resolve("known_hosts");

  @Test
  void anAliasBecomesAReadyClusterOnceItsKeysAreConfirmed() {
    String config = caller.sshConfig("", KEY, noHosts);

    Caller.Result result =
        connect(caller.onTerminal("y\n"), config, "--account", "research").succeeded();

    assertThat(result.err())
        .contains(KEY.toString(), fingerprint(KEY), fingerprint(KNOWN), "new to you", "[y/N]");
    assertThat(result.out())
        .contains("Ready", "batch (default)", "a100_3g.20gb", "research", "one-submit")
        .containsPattern("\ncpu .* 32 +62G")
        .containsPattern("sets no size asks for \\d+ CPUs.*4 GPUs")
        .contains("{\"compile\":{\"partition\":\"cpu\"}}");
    assertThat(secret(name + "-ssh").orElseThrow())
        .containsEntry("ssh-privatekey", Sandbox.read(KEY));
    assertThat(spec().workDir()).isEqualTo(Sandbox.variable("SANDBOX_HOME") + "/trtllm-operator");

    assertThat(
            connect(
                    caller,
                    config,
                    "--yes",
                    "--partition",
                    "short",
                    "--compile-partition",
                    "cpu",
                    "--offline")
                .succeeded()
                .out())
        .contains("no GPU and a time limit")
        .doesNotContain("kubectl patch");
    assertThat(spec().offline()).isTrue();
    assertThat(spec().defaults().slurm())
        .extracting(SlurmOptions::account, SlurmOptions::partition)
        .containsExactly("research", "short");
    assertThat(connect(caller, config, "--yes", "--work-dir", "/elsewhere").refusal(Exit.USAGE))
        .contains("workDir cannot be changed");
  }

  @Test
  void aJumpHostAndAnEncryptedKeyAreStoredWithOnlyThatHostsKeys() {
    Path key = caller.home().resolve("key");
    Program.output("cp", "-p", KEY.toString(), key.toString());
    Program.output(
        "ssh-keygen", "-p", "-a", "1", "-P", "", "-N", "open sesame", "-f", key.toString());
    Path known =
        Sandbox.write(
            noHosts,
            Sandbox.read(KNOWN) + "\nelsewhere.example " + Sandbox.read(Path.of(KEY + ".pub")));
    Program.output("ssh-keygen", "-H", "-f", known.toString());
    String config = caller.sshConfig("Host site\n  ProxyJump gate", Path.of("~/key"), known);

    assertThat(connect(caller, config, "--yes").refusal(Exit.USAGE)).contains("--passphrase-file");
    Caller.Result result =
        connect(
                caller,
                config,
                "--yes",
                "--passphrase-file",
                Sandbox.write(caller.home().resolve("phrase"), "open sesame\n").toString())
            .succeeded();

    assertThat(result.err()).contains("known from " + known).doesNotContain("open sesame");
    assertThat(spec().ssh().jumpHost().secretName()).isEqualTo(name + "-jump-ssh");
    assertThat(secret(name + "-ssh").orElseThrow().get("known_hosts"))
        .hasLineCount(1)
        .startsWith("[127.0.0.1]:");
  }

  @Test
  void nothingIsStoredWithoutConsentOrWithAKeyThatDoesNotWork() {
    String config = caller.sshConfig("", KEY, noHosts);
    Path stranger = caller.home().resolve("stranger");
    Program.output("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", stranger.toString());
    Path changed =
        Sandbox.write(
            caller.home().resolve("changed"),
            "[127.0.0.1]:"
                + Sandbox.variable("SANDBOX_SSH_PORT")
                + " "
                + Sandbox.read(Path.of(stranger + ".pub")));

    assertThat(connect(caller.piping("y\n"), config).refusal(Exit.USAGE)).contains("--yes");
    assertThat(connect(caller.onTerminal("\n"), config).exited(Exit.FAILED).err())
        .contains("Nothing was stored");
    assertThat(
            connect(caller, config, "--yes", "--fingerprint", fingerprint(stranger))
                .refusal(Exit.DENIED))
        .contains(fingerprint(KNOWN));
    assertThat(connect(caller, config, "--yes", "-i", stranger.toString()).refusal(Exit.DENIED))
        .contains("rejected the key");
    assertThat(connect(caller, caller.sshConfig("", KEY, changed), "--yes").refusal(Exit.DENIED))
        .contains("ssh-keygen -R");
    assertThat(
            connect(caller, caller.sshConfig("ProxyCommand false", KEY, noHosts), "--yes")
                .refusal(Exit.USAGE))
        .contains("--jump");

    assertThat(secret(name + "-ssh")).isEmpty();
    assertThat(tenant.cluster(name).resource().get()).isNull();
  }

  @Test
  void aSecretThatServesSomethingElseIsLeftAlone() {
    tenant.secret(name + "-ssh", Map.of("token", "precious"));

    assertThat(connect(caller, caller.sshConfig("", KEY, KNOWN), "--yes").refusal(Exit.FAILED))
        .contains("serves something else");
    assertThat(secret(name + "-ssh")).contains(Map.of("token", "precious"));
  }

  @Test
  void theOperatorsRefusalIsPassedOn() {
    assertThat(
            connect(
                    caller,
                    caller.sshConfig("", KEY, KNOWN),
                    "--yes",
                    "--work-dir",
                    "/dev/null/work")
                .refusal(Exit.FAILED))
        .contains("WorkDirNotWritable");
  }

  @Test
  void doctorPassesEveryLinkOfASoundCluster() {
    assertThat(
            caller
                .run("doctor", "--timeout", "100")
                .succeeded()
                .out()
                .lines()
                .map(line -> line.replaceFirst(" +(\\w+).*", " $1")))
        .containsExactly(
            "CRDs ok",
            "Operator ok",
            "SlurmCluster ok",
            "Secret ok",
            "SSH ok",
            "Slurm ok",
            "workDir ok",
            "Runtime ok",
            "Ready ok");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ssh: {secretName: absent}          | Secret  | kubectl create secret
          setup: exit 1                      | SSH     | bash did not start
          setup: PATH=/nowhere               | Slurm   | --setup
          workDir: /dev/null/work            | workDir | --work-dir
          setup: export SANDBOX_NO_PYXIS=1   | Runtime | --runtime Apptainer
          """)
  void doctorStopsAtTheFirstBrokenLinkAndSaysHowToFixIt(String spec, String link, String remedy)
      throws IOException {
    tenant.cluster(name, spec);

    JsonNode checks =
        new ObjectMapper()
            .readTree(
                caller
                    .run("doctor", "--cluster", name, "--timeout", "100", "-o", "json")
                    .exited(Exit.FAILED)
                    .out())
            .path("checks");

    JsonNode last = checks.get(checks.size() - 1);
    assertThat(checks.findValuesAsText("state")).containsOnlyOnce("broken").endsWith("broken");
    assertThat(last.path("link").asText()).isEqualTo(link);
    assertThat(last.path("message").asText()).contains(remedy);
  }

  @Test
  void doctorNoticesThatNoOperatorWatchesAndLeavesNothingBehind() {
    Tenant unwatched = Tenant.create("unwatched", "");

    assertThat(Caller.in(unwatched).run("doctor", "--timeout", "1").exited(Exit.FAILED).out())
        .containsPattern("Operator +broken +No operator answered");
    assertThat(unwatched.kubectl("get", "slurmclusters", "-o", "name").output())
        .hasLineCount(1)
        .contains("/default");
  }

  private Caller.Result connect(Caller who, String config, String... flags) {
    return who.run(
        Stream.concat(
                Stream.of("connect", "site", "--cluster", name, "--ssh-config", config),
                Stream.of(flags))
            .toArray(String[]::new));
  }

  @AfterEach
  void removeTheCluster() {
    tenant.cluster(name).resource().delete();
  }

  private SlurmClusterSpec spec() {
    return tenant.cluster(name).resource().require().getSpec();
  }

  private Optional<Map<String, String>> secret(String secret) {
    return new KubeApi(Sandbox.API, tenant.namespace()).secret(secret);
  }

  private static String fingerprint(Path file) {
    return Program.output("ssh-keygen", "-l", "-f", file.toString()).split(" ", 3)[1];
  }
}
