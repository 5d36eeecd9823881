package dev.trtllm.operator.e2e;

import static dev.trtllm.operator.e2e.LoginNode.certify;
import static dev.trtllm.operator.e2e.LoginNode.publicHalf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.SlurmClusterStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Each reason for which a SlurmCluster is not Ready, and its remedy, under one running operator.
 */
class ClusterReadyIT {
  private final SiteUnderTest site = new SiteUnderTest();
  private final LoginNode node = site.node;

  @AfterEach
  void stop() {
    site.close();
  }

  @Test
  void aWaitingJobRunsOnceTheSecretIsRight() {
    Path stranger = node.start().newKey("stranger");
    site.create("");
    RunHandle job = site.job("true");
    site.awaitTrouble("SecretNotFound", "kubectl create secret generic " + site.name);
    assertThat(job.awaitReason("ClusterNotReady").message()).contains("SecretNotFound");

    site.tenant.secret(site.name, Map.of("id_ed25519", "key"));
    site.awaitTrouble("SecretKeyMissing", "no key ssh-privatekey", "its keys: id_ed25519");
    site.store("ssh-privatekey", publicHalf(stranger));
    site.awaitTrouble("InvalidKey", "public key");
    site.store("ssh-privatekey", Sandbox.read(stranger));
    site.awaitTrouble("KeyRejected", "authorized_keys");
    site.store();

    site.cluster().awaitReady();
    job.awaitSuccess();
    assertThat(node.logged("Failed publickey")).isOne();
    assertThat(Tenant.sharedOperator().log())
        .doesNotContain(Sandbox.read(stranger).lines().toList().get(4));
  }

  @Test
  void aHostKeyMustBeKnownUnchangedAndNotRevoked() {
    String stranger = publicHalf(node.start().newKey("stranger"));
    site.store("known_hosts", "other.example.org " + stranger);
    site.create("");
    site.awaitTrouble("HostKeyUnknown", "SHA256:", "ssh-keyscan -p " + node.port());

    site.store("known_hosts", node.knownHostsName() + " " + stranger);
    site.awaitTrouble("HostKeyChanged", "SHA256:");
    site.store("known_hosts", node.knownHosts() + "@revoked * " + LoginNode.hostKey());
    site.awaitTrouble("HostKeyRevoked", "revokes");
    assertThat(node.logged("publickey")).isZero();
    site.store();

    site.cluster().awaitReady();
  }

  @Test
  void mendingTheResourceMendsTheCluster() {
    node.file(".profile", "SLURM_PATH=$PATH; PATH=/nowhere\n")
        .file(
            ".profile",
            "module() { [[ $2 == slurm ]] && PATH=$SLURM_PATH || echo No module $2 >&2; }\n")
        .start();
    site.store();
    ClusterHandle cluster = site.create("setup: \"a\\0b\"");
    site.awaitTrouble("InvalidSpec", "spec.setup", "NUL");

    cluster.edit("{setup: null, ssh: {port: %d}}".formatted(new LoginNode().port()));
    site.awaitTrouble("HostUnreachable", "Connection refused");
    cluster.edit("{setup: echo Goodbye; exit, ssh: {port: %d}}".formatted(node.port()));
    site.awaitTrouble("ShellUnavailable", "Goodbye", "spec.setup");
    cluster.edit("setup: module load slrum");
    site.awaitTrouble("SlurmNotFound", "sbatch", "/nowhere", "No module slrum");
    cluster.edit("setup: \"module load slurm\\r\\n\"");

    cluster.awaitReady();
    site.assertRunsJobs();
  }

  @Test
  void troubleOnTheClusterHealsOnceItIsGone() throws IOException {
    Path blocker = node.file("storage", "a file where a directory should be").path("storage");
    node.file("cut", "")
        .file("down", "")
        .wrap(
            "scontrol",
            """
            [[ ! -e ~/cut ]] || exec kill "$SESSION"
            [[ ! -e ~/down ]] || { echo 'Unable to contact slurm controller' >&2; exit 1; }
            real "$@"
            """);
    site.store();
    site.create("{setup: export SESSION=$$, workDir: %s/work}".formatted(blocker));
    site.awaitTrouble("HostUnreachable", "port " + node.port());

    node.start();
    site.awaitTrouble("LoginNodeUnresponsive", "takes logins");
    Files.delete(node.path("cut"));
    site.awaitTrouble("SlurmUnavailable", "Unable to contact");
    Files.delete(node.path("down"));
    site.awaitTrouble("WorkDirNotWritable", blocker + "/work", "Not a directory");
    Files.delete(blocker);
    site.cluster().awaitReady();

    Files.move(blocker, node.path("unmounted"));
    Files.createFile(blocker);
    RunHandle job = site.job("true");
    site.awaitTrouble("WorkDirUnavailable", "cannot read workDir");
    Files.delete(blocker);
    job.awaitSuccess();
    site.cluster().awaitReady();
  }

  @Test
  void aSecondFactorIsReportedAfterOneTry() {
    node.with("PasswordAuthentication yes", "AuthenticationMethods publickey,password").start();
    site.store();
    site.create("");

    site.awaitTrouble("SecondFactorRequired", "kubectl trtllm login --cluster " + site.name);
    assertThat(node.logged("Connection from")).isOne();
  }

  @Test
  void badKeysNeverAddUpToABan() {
    ClusterHandle working = site.connect("");
    List<ClusterHandle> others =
        IntStream.range(0, 6)
            .mapToObj(
                i -> {
                  String name = site.name + "-" + i;
                  String key = Sandbox.read(node.newKey(name));
                  site.tenant.secret(
                      name, Map.of("ssh-privatekey", key, "known_hosts", node.knownHosts()));
                  return site.tenant.cluster(name, node.spec(name));
                })
            .toList();

    Sandbox.eventually("four tries, and two kept back")
        .untilAsserted(
            () ->
                assertThat(others.stream().flatMap(other -> other.status().conditions().stream()))
                    .extracting(ready -> ready.reason())
                    .containsExactlyInAnyOrder(
                        "KeyRejected",
                        "KeyRejected",
                        "KeyRejected",
                        "KeyRejected",
                        "LoginPaused",
                        "LoginPaused"));

    // A key that is known to work is not kept back, and all the while nothing else is tried again.
    node.close();
    node.start();
    site.assertRunsJobs();
    working.awaitReady();
    assertThat(node.logged("Failed publickey")).isEqualTo(4);
    others.forEach(other -> other.resource().delete());
  }

  @Test
  void aCertificateIsRotatedUnderARunningJob() {
    Path authority = node.newKey("authority");
    Path key = node.newKey("key");
    node.with("TrustedUserCAKeys " + authority + ".pub").start();
    storeCertificate(authority, key, "20200102Z");
    ClusterHandle cluster = site.create("");
    site.awaitTrouble("CertificateExpired", "2020-01-02T00:00:00Z");
    assertThat(node.logged("Connection from")).isZero();

    storeCertificate(authority, key, "20980102Z");
    cluster.awaitReady();
    awaitExpiry("2098-01-02T00:00:00Z");
    RunHandle job = site.gatedJob();
    job.awaitPhase(Phase.RUNNING);

    storeCertificate(authority, node.newKey("next"), "20990102Z");
    // An edit brings forward the next reading of the Secret, which is otherwise a minute away.
    Sandbox.eventually("a login with the new certificate")
        .until(
            () -> {
              cluster.edit(
                  "limits: {maxJobs: %d}".formatted(100 + Instant.now().getEpochSecond() % 100));
              return node.logged("Accepted publickey") == 2;
            });
    awaitExpiry("2099-01-02T00:00:00Z");
    site.openGate();
    assertThat(job.awaitSuccess().jobs()).hasSize(1);
  }

  @Test
  void aBadEditLosesNoRunningJob() {
    ClusterHandle cluster = site.connect("");
    SlurmClusterStatus status = cluster.status();
    assertThat(status.clusterName()).isEqualTo("sandbox");
    assertThat(status.slurmVersion()).isEqualTo(Program.output("sinfo", "-V").split(" ", -1)[1]);
    RunHandle job = site.gatedJob();
    job.awaitPhase(Phase.RUNNING);

    cluster.edit("ssh: {port: %d}".formatted(new LoginNode().port()));
    site.awaitTrouble("HostUnreachable", "Connection refused");
    cluster.edit("{setup: PATH=/nowhere, ssh: {port: %d}}".formatted(node.port()));
    site.awaitTrouble("SlurmNotFound", "/nowhere");
    cluster.resource().delete();
    site.awaitTrouble("Deleting", job.name());
    site.openGate();

    job.awaitSuccess();
    Sandbox.eventually("the deletion").until(() -> cluster.resource().get() == null);
  }

  private void storeCertificate(Path authority, Path key, String until) {
    site.store(
        "ssh-privatekey",
        Sandbox.read(key),
        "ssh-certificate",
        certify(authority, key, "-n", Sandbox.USER, "-V", "always:" + until));
  }

  private void awaitExpiry(String time) {
    Instant expiry = Instant.parse(time);
    Sandbox.eventually("the expiry in status and metrics")
        .untilAsserted(
            () -> {
              assertThat(site.cluster().status().credentialExpiryTime()).isEqualTo(expiry);
              assertThat(
                      Tenant.sharedOperator()
                          .metric(
                              "trtllm_slurm_credential_expiry_timestamp_seconds",
                              "slurm_cluster=\"" + site.name + "\""))
                  .isEqualTo((double) expiry.getEpochSecond());
            });
  }
}
