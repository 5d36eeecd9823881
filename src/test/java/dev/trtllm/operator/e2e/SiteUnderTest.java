package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.RunStatus;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** A login node, and a SlurmCluster and Secret of one name that lead the shared operator to it. */
final class SiteUnderTest implements AutoCloseable {
  final Tenant tenant = Tenant.shared();
  final String name = Sandbox.unique("site");
  final LoginNode node = new LoginNode();

  /** Stores the node's credentials, with these keys and values laid over them. */
  void store(String... keysAndValues) {
    Map<String, String> data = new HashMap<>(node.credentials());
    for (int i = 0; i < keysAndValues.length; i += 2) {
      data.put(keysAndValues[i], keysAndValues[i + 1]);
    }
    tenant.secret(name, data);
  }

  ClusterHandle create(String spec) {
    return tenant.cluster(name, Yaml.json(Yaml.merge(node.spec(name), spec)));
  }

  /** Starts the node, and waits until the operator is using it. */
  ClusterHandle connect(String spec) {
    node.start();
    store();
    create(spec).awaitReady();
    return cluster();
  }

  ClusterHandle cluster() {
    return tenant.cluster(name);
  }

  void awaitTrouble(String reason, String... words) {
    Condition ready = cluster().awaitReason(reason);
    assertThat(ready.status()).isEqualTo("False");
    assertThat(ready.message()).contains(words);
  }

  RunHandle job(String commands, String... spec) {
    String own = Yaml.json(Map.of("clusterName", name, "script", "#!/bin/bash\n" + commands));
    return tenant.job(Stream.concat(Stream.of(own), Stream.of(spec)).toArray(String[]::new));
  }

  /** A job that runs until {@link #openGate}. */
  RunHandle gatedJob(String... spec) {
    return job("until [[ -e " + node.path("gate") + " ]]; do sleep 0.2; done", spec);
  }

  void openGate() {
    node.file("gate", "");
  }

  /** One job must succeed and another fail, each run once and each reported truly. */
  RunStatus assertRunsJobs() {
    RunHandle good = job("echo good >>" + node.path("ledger"));
    RunHandle bad = job("echo bad >>" + node.path("ledger") + "; echo it broke >&2; exit 3");

    RunStatus failure = bad.awaitFailure("NonZeroExit");
    RunStatus success = good.awaitSuccess();

    assertThat(failure.jobs().get(0).exitCode()).isEqualTo(3);
    assertThat(failure.failure().excerpt()).contains("it broke");
    assertThat(Sandbox.read(node.path("ledger")).lines()).containsExactlyInAnyOrder("good", "bad");
    return success;
  }

  @Override
  public void close() {
    openGate();
    cluster().resource().delete();
    node.close();
  }
}
