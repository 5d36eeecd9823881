package dev.trtllm.operator.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.RunHandle;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import dev.trtllm.operator.e2e.Yaml;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * A SlurmJob of format 1 ran in its attempt's directory. Its snapshot was made by the version that
 * wrote that format, and is never changed.
 */
class StoredJobIT {
  private static final Path STORED = Path.of("src/test/resources/released/jobs/format-1.yaml");

  private record Snapshot(
      Map<String, Object> resource,
      RunStatus running,
      RunStatus finished,
      Map<String, String> files) {}

  private final Tenant tenant = Tenant.shared();
  private final Caller caller = Caller.in(tenant);
  private final RunHandle job = tenant.findJob("stored");

  @Test
  void aJobLeftRunningIsFinishedAndAFinishedOneStillOpens() throws IOException {
    Snapshot unsubmitted = snapshot("0");
    Path directory = Path.of(unsubmitted.running().jobs().get(0).directory());
    unsubmitted.files().forEach((name, text) -> Sandbox.write(directory.resolve(name), text));
    Files.createDirectories(directory.resolve("starts"));
    Sandbox.write(directory.resolve("released"), "");
    // The job writes its own receipt.
    String id =
        Program.output(
            "sbatch",
            "--parsable",
            "--chdir=" + directory,
            "--output=out.log",
            directory + "/job.sh");
    Sandbox.eventually("the job's start")
        .until(() -> Sandbox.read(directory.resolve("out.log")).contains("began"));
    Snapshot stored = snapshot(id);

    restore(stored, stored.running());
    tenant.cluster("stored-job", "").awaitReady();
    Sandbox.write(directory.resolve("gate"), "");

    assertThat(job.awaitSuccess().jobs()).extracting(JobStatus::id).containsExactly(id);
    assertItsFilesOpen("live");

    job.deleteAndWait();
    restore(stored, stored.finished());

    assertItsFilesOpen("finished");
    assertThat(job.awaitSuccess().jobs()).extracting(JobStatus::id).containsExactly(id);
  }

  private void assertItsFilesOpen(String name) {
    Path target = caller.home().resolve(name);
    assertThat(caller.run("logs", "stored").succeeded().out()).isEqualTo("began\n");
    caller.run("download", "stored", "result", "-o", target.toString()).succeeded();
    assertThat(target.resolve("result")).hasContent("ended");
  }

  private void restore(Snapshot stored, RunStatus status) {
    Program created =
        tenant.kubectlWith(Yaml.json(stored.resource()), "create", "--validate=strict", "-f", "-");
    assertThat(created.status()).as(created.output()).isZero();
    job.resource()
        .subresource("status")
        .patch(PatchContext.of(PatchType.JSON_MERGE), Yaml.json(Map.of("status", status)));
  }

  private Snapshot snapshot(String id) {
    String text =
        Sandbox.read(STORED)
            .replace("SSH_USER", Sandbox.USER)
            .replace("/WORK_DIRECTORY", tenant.workDir("stored-job").toString())
            .replace("OWN_NAMESPACE", tenant.namespace())
            .replaceAll("(?<!\\w)JOB_ID", id);
    return new KubernetesSerialization().unmarshal(text, Snapshot.class);
  }
}
