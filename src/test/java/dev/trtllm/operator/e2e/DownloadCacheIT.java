package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** What one build has downloaded, the next does not. */
class DownloadCacheIT {
  private final Tenant tenant = Tenant.shared();
  private final String cluster = Sandbox.unique("cache");

  @Test
  void anotherCheckoutDownloadsNeitherPackagesNorDependencies() {
    tenant.cluster(cluster, "");
    Workspace second = Workspace.create();

    assertThat(log(Workspace.create(), "build: {compileJobs: 3}"))
        .contains("Downloading http", "Building UCXX with -j3");
    assertThat(log(second, "env: [{name: PARALLEL_LEVEL, value: '5'}]"))
        .contains("Using cached", "Building UCXX with -j5")
        .doesNotContain("Downloading http");

    Path clone = second.source().resolve("cpp/build/_deps/ucxx-src");
    assertThat(Program.output("git", "-C", clone.toString(), "count-objects", "-v"))
        .contains("count: 0", "in-pack: 0", "alternate: " + tenant.workDir(cluster));
  }

  private String log(Workspace space, String spec) {
    RunHandle build =
        tenant.build(
            space.build(),
            "clusterName: " + cluster,
            "container: {runtime: Enroot, image: " + Sandbox.IMAGE + "}",
            "env: [{name: MINIATURE_LIGHT, value: '0'}]",
            spec);
    build.awaitSuccess();
    return build.log();
  }
}
