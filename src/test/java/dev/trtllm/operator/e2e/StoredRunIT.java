package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Every version adopts and finishes a build that an earlier one left running. Each file in {@code
 * released/runs} is such a resource with its attempt's files, and is never changed.
 */
class StoredRunIT {
  private static final Path STORED = Path.of("src/test/resources/released/runs");
  private static final String NAME = "stored";
  private static final List<String> FILES =
      List.of("attempt", "job.sh", "step.sh", "task.sh", "verify_wheel.py");

  private record Snapshot(Map<String, Object> resource, Map<String, String> files) {}

  /** With {@code -Dstore=NAME}, first adds a build as this version leaves it. */
  @BeforeAll
  static void storeIfAsked() {
    String name = System.getProperty("store");
    if (name == null) {
      return;
    }
    Tenant tenant = Tenant.create("storing", "");
    Workspace space = Workspace.create();
    RunHandle build =
        tenant.namedBuild(
            NAME,
            space.build(),
            space.gated(),
            "container: {runtime: Enroot, image: " + Sandbox.IMAGE + "}");
    try (OperatorProcess operator = OperatorProcess.start(tenant)) {
      JobStatus job =
          build
              .until(
                  "compiling",
                  status -> status.progress() != null && status.progress().percent() != null)
              .jobs()
              .get(0);
      Map<String, String> files = new TreeMap<>();
      FILES.forEach(file -> files.put(file, Sandbox.read(Path.of(job.directory(), file))));
      Map<String, Object> resource =
          Yaml.parse(tenant.kubectl("get", "trtllmbuild", NAME, "-o", "yaml").output());
      String text = new KubernetesSerialization().asYaml(new Snapshot(resource, files));
      for (Map.Entry<String, String> place : places(tenant, space).entrySet()) {
        text = text.replace(place.getValue(), place.getKey());
      }
      Sandbox.write(
          STORED.resolve(name + ".yaml"),
          text.replaceAll("([Ii]d: )\"" + job.id() + "\"", "$1\"JOB_ID\"")
              .replace("user: \"" + Sandbox.USER, "user: \"SSH_USER"));
      space.openGate();
    }
  }

  static Stream<Path> stored() {
    return Stream.of(STORED.toFile().listFiles()).map(File::toPath);
  }

  @ParameterizedTest
  @MethodSource("stored")
  void aBuildLeftRunningIsAdoptedAndFinished(Path stored) throws IOException {
    Tenant tenant = Tenant.create("adopting", "");
    Workspace space = Workspace.create();
    String text = Sandbox.read(stored).replace("SSH_USER", Sandbox.USER);
    for (Map.Entry<String, String> place : places(tenant, space).entrySet()) {
      text = text.replace(place.getKey(), place.getValue());
    }
    Snapshot snapshot = new KubernetesSerialization().unmarshal(text, Snapshot.class);
    Path directory =
        Path.of(
            new KubernetesSerialization()
                .convertValue(snapshot.resource().get("status"), RunStatus.class)
                .jobs()
                .get(0)
                .directory());
    String id = startAsBefore(directory, snapshot.files());
    Map<String, Object> resource =
        Yaml.merge(
            Yaml.json(snapshot.resource()).replace("JOB_ID", id),
            "metadata: {uid: null, resourceVersion: null}");
    assertThat(
            tenant
                .kubectlWith(Yaml.json(resource), "create", "--validate=strict", "-f", "-")
                .status())
        .isZero();
    RunHandle build = tenant.findBuild(NAME);
    build
        .resource()
        .subresource("status")
        .patch(
            PatchContext.of(PatchType.JSON_MERGE),
            Yaml.json(Map.of("status", resource.get("status"))));

    try (OperatorProcess operator = OperatorProcess.start(tenant)) {
      build.until(
          "followed", status -> status.progress() != null && operator.log().contains("Connected"));
      space.openGate();

      RunStatus status = build.awaitSuccess();
      assertThat(status.jobs()).extracting(JobStatus::id).containsExactly(id);
      assertThat(Program.output("sha256sum", status.result().wheel()))
          .startsWith(status.result().sha256());
      assertThat(space.ledger()).hasSize(1);
      assertThat(operator.metric("trtllm_slurm_commands_total", "command=\"sbatch\"")).isZero();
    }
  }

  /** Does what the earlier version did, with its own scripts. */
  private static String startAsBefore(Path directory, Map<String, String> files)
      throws IOException {
    files.forEach((name, content) -> Sandbox.write(directory.resolve(name), content));
    Files.createDirectories(directory.resolve("starts"));
    // In a login shell of the sandbox, whose PATH has the stand-in for pyxis.
    String id =
        Program.output(
            "env",
            "HOME=" + Sandbox.variable("SANDBOX_HOME"),
            "bash",
            "-lc",
            "sbatch --hold --parsable --chdir=\"$0\" --output=slurm.log \"$0/job.sh\"",
            directory.toString());
    Files.createSymbolicLink(directory.resolve("receipt"), Path.of(id));
    Program.output("scontrol", "release", id);
    Sandbox.write(directory.resolve("released"), "");
    return id;
  }

  /** The longer first, as some contain others. */
  private static Map<String, String> places(Tenant tenant, Workspace space) {
    Map<String, String> places = new LinkedHashMap<>();
    places.put("/WORK_DIRECTORY", tenant.workDir("default").toString());
    places.put("/WORKSPACE", space.root().toString());
    places.put("/IMAGE_FILE", Sandbox.IMAGE);
    places.put("OWN_NAMESPACE", tenant.namespace());
    return places;
  }
}
