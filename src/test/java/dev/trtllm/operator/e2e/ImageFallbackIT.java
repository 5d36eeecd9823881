package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A source whose version has no public image. The sandbox's registry stands in for NGC. */
class ImageFallbackIT {
  private static final String REPOSITORY = "nvidia/tensorrt-llm/devel:";
  private static final String PUBLIC = "nvcr.io/" + REPOSITORY;

  private final Tenant tenant = Tenant.shared();
  private final String cluster = Sandbox.unique("fallback");
  private final Workspace space = Workspace.create();

  /** Tags stay in the registry, so each test has versions that none had before. */
  private final String release =
      Sandbox.unique("").replaceAll(".*-", System.currentTimeMillis() + ".") + ".0";

  @ParameterizedTest
  @CsvSource({
    "Enroot, Resolve Import Compile, devel-%s-x86_64",
    "Apptainer, Resolve Import Compile, devel-%s-x86_64",
    "Docker, Resolve Compile, devel:%s"
  })
  void theNewestEarlierTagServesUntilTheVersionIsPublished(
      String runtime, String steps, String used) {
    prepare();
    publish("rc2", "rc9", "rc10", "rc10.post1", "rc12", "");
    String container = "container: {runtime: " + runtime + "}";

    RunStatus first = build(container).awaitSuccess();

    assertThat(steps(first)).containsExactly(steps.split(" ", -1));
    assertThat(first.image().reference()).isEqualTo(PUBLIC + release + "rc10.post1");
    assertThat(first.image().reason()).contains(release + "rc11, has no published image");
    assertThat(first.result().image()).contains(used.formatted(release + "rc10.post1"));

    publish("rc11");
    RunStatus second = build(container).awaitSuccess();

    assertThat(steps(second)).containsExactly("Compile");
    assertThat(second.image()).isEqualTo(first.image());

    Program.output(
        "touch", "--date=7 hours ago", first.jobs().get(0).inputs().get("imageTagRecord"));
    RunStatus third = build(container).awaitSuccess();

    assertThat(steps(third)).isEqualTo(steps(first));
    assertThat(third.image().reference()).isEqualTo(PUBLIC + release + "rc11");
    assertThat(third.image().reason()).doesNotContain("no published image");
    assertThat(third.result().image()).contains(used.formatted(release + "rc11"));
  }

  @Test
  void anImageThatTheUserNamedIsNeverReplaced() {
    prepare();
    publish("rc10");

    build("container: {runtime: Enroot, image: '" + PUBLIC + release + "rc11'}")
        .awaitFailure("ImageNotFound");
  }

  private void prepare() {
    tenant.cluster(cluster, Registries.AS_PUBLIC);
    Sandbox.write(
        space.source().resolve("tensorrt_llm/version.py"),
        "__version__ = \"" + release + "rc11\"\n");
    Sandbox.write(space.source().resolve("jenkins/current_image_tags.properties"), "");
  }

  private void publish(String... suffixes) {
    Registries.publish(Stream.of(suffixes).map(suffix -> REPOSITORY + release + suffix));
  }

  private RunHandle build(String container) {
    return tenant.build(space.build(), "clusterName: " + cluster, container);
  }

  private static List<String> steps(RunStatus status) {
    return status.jobs().stream().map(JobStatus::step).toList();
  }
}
