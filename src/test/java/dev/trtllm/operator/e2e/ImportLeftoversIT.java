package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What an import takes of its node, and what it leaves there. enroot is a stand-in. */
class ImportLeftoversIT {
  private static final String DEVEL = "miniature/devel:1.3.0";
  private static final String OTHER = "library/miniature:1.3.0";

  private final Tenant tenant = Tenant.shared();
  private final String cluster = Sandbox.unique("leftovers");
  private final Workspace space = Workspace.create();

  /** The site's own places for enroot's layers and for unpacking. */
  private final Path site = space.root().resolve("site");

  @BeforeEach
  void createCluster() {
    Path configuration =
        Sandbox.write(
            space.root().resolve("enroot.conf"),
            """
            ENROOT_ALLOW_HTTP yes
            ENROOT_TEMP_PATH %s/tmp
            ENROOT_MAX_PROCESSORS 64
            ENROOT_SQUASH_OPTIONS -comp zstd -no-xattrs
            """
                .formatted(site));
    tenant.secret(
        cluster, Registries.pullSecret(Registries.BASIC, Registries.USER, Registries.PASSWORD));
    tenant.cluster(
        cluster,
        """
        setup: export SANDBOX_ENROOT_CONF=%s
        transfer: {cpusPerTask: 3, memory: 600M}
        defaults: {container: {pullSecretName: %s}}
        """
            .formatted(configuration, cluster));
  }

  @Test
  void aCancelledImportKeptToItsShareAndLeavesNothing() {
    RunHandle job = halfImported(DEVEL);
    assertThat(job.log()).contains("mksquashfs -processors 3 -comp zstd -no-xattrs -mem 300M\n");

    job.edit("cancel: true");

    job.awaitPhase(Phase.CANCELLED);
    assertThat(leftovers()).isEmpty();
  }

  @Test
  void apptainerKeepsToItsShareAndLeavesNothing() {
    RunStatus status =
        tenant
            .job(
                spec(DEVEL),
                "container: {runtime: Apptainer}",
                "env: [{name: APPTAINER_VERBOSE, value: 'true'},"
                    + " {name: APPTAINER_TMPDIR, value: "
                    + site
                    + "/tmp}]")
            .awaitSuccess();

    assertThat(Sandbox.read(Path.of(status.jobs().get(0).logPath())))
        .containsPattern("Executing \\S*mksquashfs .* -processors 3 -mem 300M");
    assertThat(leftovers()).isEmpty();
  }

  @Test
  void aKilledImportLeavesNoPasswordAndTheNextBuildRemovesItsFilesOnly() {
    RunHandle killed = halfImported(DEVEL);
    String id = killed.status().jobId();
    RunHandle living = halfImported(OTHER);
    String otherId = living.status().jobId();

    killOutright(killed.status().jobs().get(0).directory() + "/step.sh");

    killed.until("over", RunStatus::hasFinished);
    assertThat(leftovers()).anyMatch(path -> path.contains("import-" + id + "-"));
    Sandbox.eventually("the password to be nowhere on disk")
        .until(() -> filesWithPassword().stream().allMatch(f -> f.startsWith(living.directory())));

    tenant.build(space.build(), "clusterName: " + cluster).awaitSuccess();
    assertThat(leftovers())
        .filteredOn(path -> path.startsWith(tenant.workDir(cluster).toString()))
        .hasSize(2)
        .allMatch(path -> path.contains("import-" + otherId + "-"));

    space.openGate();
    living.awaitSuccess();
    tenant.job(spec(DEVEL)).awaitSuccess();
    assertThat(leftovers()).isEmpty();
  }

  private RunHandle halfImported(String name) {
    RunHandle job =
        tenant.job(spec(name), "env: [{name: SANDBOX_ENROOT_GATE, value: " + space.gate() + "}]");
    job.until("waiting", status -> status.jobId() != null && job.log().contains("Waiting for"));
    assertThat(leftovers())
        .filteredOn(path -> path.contains("import-" + job.status().jobId() + "-"))
        .as("the partial file, the layers, and the unpacked image")
        .hasSize(3);
    return job;
  }

  /** As the kernel would. scancel sends SIGTERM first, even when asked for SIGKILL. */
  private static void killOutright(String script) {
    List<ProcessHandle> shells =
        ProcessHandle.allProcesses()
            .filter(process -> process.info().commandLine().orElse("").endsWith(" " + script))
            .sorted(Comparator.comparingLong(shell -> -shell.descendants().count()))
            .toList();
    Stream.concat(Stream.of(shells.get(0)), shells.get(0).descendants())
        .toList()
        .forEach(ProcessHandle::destroyForcibly);
  }

  private String spec(String name) {
    return "clusterName: %s\ncontainer: {image: '%s/%s'}\ncommand: ['true']"
        .formatted(cluster, Registries.BASIC, name);
  }

  private List<String> leftovers() {
    Path work = tenant.workDir(cluster);
    return Program.output(
            "find",
            work + "/images",
            work + "/scratch",
            site + "/tmp",
            "-mindepth",
            "1",
            "-maxdepth",
            "1",
            "!",
            "-name",
            "[a-z]*-x86_64-*")
        .lines()
        .toList();
  }

  private List<String> filesWithPassword() {
    return Program.run(
            "grep",
            "-rlsF",
            "-e",
            Registries.PASSWORD,
            "-e",
            Registries.base64(Registries.USER, Registries.PASSWORD),
            tenant.workDir(cluster).toString(),
            site.toString())
        .output()
        .lines()
        .toList();
  }
}
