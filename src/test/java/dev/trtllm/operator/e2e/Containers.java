package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;

/** A Docker job that will not stop when asked, and the engine's view of it. */
final class Containers {
  static final String STUBBORN =
      """
      container: {runtime: Docker, image: 'localhost/node2-only:1', pullPolicy: Never}
      slurm: {nodeList: node2}
      command: [bash, -c, 'trap "" TERM; echo started; while sleep 1; do :; done']
      """;

  private Containers() {}

  static String awaitStart(RunHandle job) {
    String id = job.until("started", status -> job.log().contains("started")).jobId();
    assertThat(of(id)).isNotEmpty();
    return id;
  }

  static void awaitNone(String id) {
    Sandbox.eventually("the container to go")
        .pollInterval(Duration.ofSeconds(1))
        .until(() -> of(id).isEmpty());
  }

  private static String of(String id) {
    // As a job of the operator's, since only its logins have the node's docker on their PATH.
    RunHandle list =
        Tenant.shared()
            .job(
                "slurm: {nodeList: node2}",
                "command: [docker, ps, --all, --quiet, --filter, name=trtllm-" + id + "-]");
    list.awaitSuccess();
    return list.log().strip();
  }
}
