package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** A build that sets no size, on each shape of site. Such builds fill nodes, so these run alone. */
@Isolated
@Tag("isolated")
@Tag("both-slurms")
class FirstBuildIT {
  private final Tenant tenant = Tenant.shared();

  @Test
  void aBuildWithOnlyASourceSucceedsOnEachPartitionAndUnderEachQos() {
    String cluster = Sandbox.unique("untuned");
    tenant.cluster(cluster, "defaults: {container: {image: " + Sandbox.IMAGE + "}}");
    // Slurm's own record of CPUs, memory, GPUs and time, and then the compilers that ran.
    Map<String, String> expected =
        Map.of(
            "partition: batch", "16 96G 4 02:00:00 -j 16",
            "partition: short", "16 96G 4 00:10:00 -j 16",
            "partition: cpu", "10 60G 0 03:00:00 -j 10",
            "partition: gpu4", "10 60G 4 03:00:00 -j 10",
            "partition: mem-per-cpu", "30 60G 0 03:00:00 -j 10",
            "partition: mem-per-gpu", "10 60G 4 03:00:00 -j 10",
            "qos: needs-gpu", "16 96G 4 02:00:00 -j 16",
            "qos: few-cpus", "6 36G 4 04:00:00 -j 6",
            "qos: one-node", "16 96G 4 02:00:00 -j 16");
    Map<String, RunHandle> builds = new HashMap<>();
    expected
        .keySet()
        .forEach(
            place ->
                builds.put(
                    place,
                    tenant.build(
                        "clusterName: " + cluster,
                        "source: {path: " + Workspace.create().source() + "}",
                        "slurm: {" + place + "}")));

    builds.forEach(
        (place, build) -> {
          RunStatus status = build.awaitSuccess();
          JobStatus.Request request = status.jobs().get(0).request();
          assertThat(status.jobs()).as(place).hasSize(1);
          assertThat(
                  allocation(status.jobId()) + " " + find("compiling with (-j \\d+)", build.log()))
              .as(place)
              .isEqualTo(expected.get(place));
          assertThat(expected.get(place))
              .startsWith(
                  "%d %s %d %s "
                      .formatted(
                          request.cpus(), request.memory(), request.gpus(), request.timeLimit()));
        });
    RunHandle hurried = builds.get("partition: short");
    Sandbox.eventually("the warning")
        .untilAsserted(() -> assertThat(hurried.events()).contains("RequestTooSmall"));
    assertThat(builds.get("partition: cpu").events()).doesNotContain("RequestTooSmall");
  }

  @Test
  void theJobsBeforeTheCompileGetTheGpuThatTheQosDemands() {
    String cluster = Sandbox.unique("demanding");
    tenant.cluster(
        cluster,
        "{defaults: {slurm: {qos: needs-gpu}}, transfer: null, compile: {partition: gpu4}}");

    RunStatus status =
        tenant
            .build(
                "clusterName: " + cluster,
                "container: {runtime: None}",
                "source: {git: {url: 'file://" + Sandbox.variable("SANDBOX_GIT_DIR") + "'}}")
            .awaitSuccess();

    assertThat(status.jobs())
        .extracting(job -> job.step() + " " + allocation(job.id()))
        .containsExactly("Fetch 2 8G 1 02:00:00", "Compile 10 60G 4 03:00:00");
  }

  /** The wrappers stand in for PrivateData, and for a site's job_submit plugin. */
  @Test
  void limitsThatSlurmDoesNotShowShrinkTheBuildAndTheLoginsVariablesHold() {
    try (SiteUnderTest site = new SiteUnderTest()) {
      site.node
          .wrap("sacctmgr", "true")
          .wrap(
              "sbatch",
              "[[ $* != *--cpus-per-task=16* ]] || { echo 'Sixteen is greedy.' >&2; exit 1; }; real"
                  + " \"$@\"")
          .file(".profile", "export SBATCH_QOS=few-cpus SBATCH_TIMELIMIT=200\n");
      site.connect("");

      RunStatus status =
          tenant
              .build(
                  "{clusterName: " + site.name + ", retryLimit: 0, container: {runtime: None}}",
                  "source: {path: " + Workspace.create().source() + "}")
              .awaitSuccess();

      assertThat(status.jobs())
          .extracting(job -> job.request().cpus() + " " + job.state())
          .containsExactly("16 REJECTED", "8 CANCELLED", "4 COMPLETED");
      assertThat(status.jobs().get(2).note()).contains("QOSMaxCpuPerJobLimit");
      assertThat(allocation(status.jobId())).isEqualTo("4 24G 4 03:20:00");
    }
  }

  private static String allocation(String id) {
    String job = Program.output("scontrol", "show", "job", id);
    return String.join(
        " ",
        find("NumCPUs=(\\d+)", job),
        find("TRES=.*mem=(\\w+)", job),
        job.contains("gres/gpu=") ? find("gres/gpu=(\\d+)", job) : "0",
        find("TimeLimit=(\\S+)", job));
  }

  private static String find(String regex, String text) {
    return Pattern.compile(regex)
        .matcher(text)
        .results()
        .findFirst()
        .orElseThrow(() -> new AssertionError(regex + " is not in " + text))
        .group(1);
  }
}
