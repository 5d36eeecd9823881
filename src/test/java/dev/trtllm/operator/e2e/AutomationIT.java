package dev.trtllm.operator.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.luaj.vm2.Globals;
import org.luaj.vm2.LuaTable;
import org.luaj.vm2.LuaValue;
import org.luaj.vm2.lib.jse.CoerceJavaToLua;
import org.luaj.vm2.lib.jse.JsePlatform;

/** The examples for schedulers, pipelines and Argo CD. */
class AutomationIT {
  private final Tenant tenant = Tenant.shared();
  private final Workspace space = Workspace.create();

  /**
   * No pod runs here, so the test runs the pod's command, as the pod's ServiceAccount. The
   * miniature has no pytest, so its own command stands in for that.
   */
  @Test
  void theNightlyCronJobsCommandStartsATestedBuildForTheChannel() {
    String cluster = Sandbox.unique("nightly");
    tenant.cluster(
        cluster, "defaults: {container: {runtime: None}, slurm: {gpusPerNode: 0, cpusPerTask: 1}}");
    assertThat(tenant.kubectl("apply", "-f", "examples/nightly.yaml").status()).isZero();
    PodSpec pod =
        Sandbox.API
            .batch()
            .v1()
            .cronjobs()
            .inNamespace(tenant.namespace())
            .withName("nightly-build")
            .require()
            .getSpec()
            .getJobTemplate()
            .getSpec()
            .getTemplate()
            .getSpec();
    String token = Sandbox.unique("git");
    tenant.secret(token, Map.of("token", Sandbox.variable("SANDBOX_GIT_TOKEN")));
    Map<String, String> files =
        configMap(pod.getVolumes().get(0).getConfigMap().getName()).require().getData();
    List<String> onSandbox =
        List.of(
            "{clusterName: %s, source: {git: {url: '%s', secretName: %s}}}"
                .formatted(cluster, Sandbox.variable("SANDBOX_GIT_URL"), token),
            "{clusterName: %s, command: null, slurm: {gpusPerNode: 0}}".formatted(cluster));
    String[] documents = files.get("pipeline.yaml").split("---\n", -1);
    Sandbox.write(
        space.root().resolve("pipeline.yaml"),
        IntStream.range(0, documents.length)
            .mapToObj(
                i ->
                    "---\n"
                        + Yaml.json(
                            Yaml.merge(
                                documents[i],
                                "spec: " + onSandbox.get(i),
                                i == 0 ? "" : "spec: {command: [trtllm-bench]}"))
                        + "\n")
            .collect(joining()));
    String mount = pod.getContainers().get(0).getVolumeMounts().get(0).getMountPath();

    String created =
        Program.output(
            Stream.of(
                    Stream.of("env", "XDG_CACHE_HOME=/dev/null"),
                    pod.getContainers().get(0).getCommand().stream()
                        .map(
                            word ->
                                word.replace(mount, space.root().toString())
                                    .replace("/opt/trtllm-operator/", "")),
                    Stream.of(
                        "--kubeconfig="
                            + Sandbox.kubeconfigOf(
                                tenant.namespace(), pod.getServiceAccountName())))
                .flatMap(words -> words)
                .toArray(String[]::new));

    assertThat(created).matches("job/nightly-unit-(\\w{5})\nbuild/nightly-\\1");
    String suffix = created.substring(created.length() - 5);
    tenant.findJob("nightly-unit-" + suffix).awaitSuccess();
    Sandbox.eventually("the channel")
        .untilAsserted(
            () ->
                assertThat(tenant.cluster(cluster).status().channelSummary())
                    .isEqualTo("nightly=nightly-" + suffix));
  }

  @Test
  void theGatePassesWithTheWheel() {
    String name = Sandbox.unique("gate");

    Program gate = gate(name, "5m", space.build());

    RunHandle build = tenant.findBuild(name);
    assertThat(gate.status()).as(gate.output()).isZero();
    assertThat(gate.output()).endsWith(build.status().result().wheel() + "\n");
    assertThat(argoHealth(build.resource())).isEqualTo("Healthy");
  }

  @Test
  void theGateFailsAtOnceWithTheCompilersWords() {
    String name = Sandbox.unique("gate");
    space.breakSource();

    Program gate = gate(name, "1h", space.build());

    assertThat(gate.status()).isEqualTo(1);
    assertThat(gate.output()).contains("CompileError", "undeclared", "Log: /");
    assertThat(argoHealth(tenant.findBuild(name).resource())).isEqualTo("Degraded");
  }

  @Test
  void aGateThatTimesOutCancelsItsBuild() {
    String name = Sandbox.unique("gate");

    Program gate = gate(name, "1s", space.build(), "hold: true");

    assertThat(gate.status()).isEqualTo(1);
    assertThat(gate.output()).contains("timed out");
    tenant.findBuild(name).awaitPhase(Phase.CANCELLED);
  }

  @Test
  void argoSeesEachStateOfAJobAndACluster() {
    String name = Sandbox.unique("argo");
    ClusterHandle cluster = tenant.cluster(name, "ssh: {secretName: " + name + "}");
    RunHandle job =
        tenant.job("{clusterName: %s, hold: true, command: [sleep, '600']}".formatted(name));
    job.awaitPhase(Phase.PENDING);
    cluster.awaitReason("SecretNotFound");
    assertThat(argoHealth(job.resource())).isEqualTo("Suspended");
    assertThat(argoHealth(cluster.resource())).isEqualTo("Degraded");

    job.edit("hold: false");
    Sandbox.eventually("stalled").until(() -> argoHealth(job.resource()).equals("Degraded"));

    tenant.secret(name, Tenant.sandboxCredentials());
    job.awaitPhase(Phase.RUNNING);
    assertThat(argoHealth(job.resource())).isEqualTo("Progressing");
    assertThat(argoHealth(cluster.resource())).isEqualTo("Healthy");
    job.deleteAndWait();
  }

  private Program gate(String name, String timeout, String... spec) {
    Path manifest =
        Sandbox.write(
            space.root().resolve("build.json"),
            Yaml.json(
                Map.of(
                    "apiVersion",
                    "trtllm-operator.dev/v1alpha1",
                    "kind",
                    "TrtllmBuild",
                    "metadata",
                    Map.of("name", name),
                    "spec",
                    Yaml.merge(spec))));
    return Program.run(
        "env",
        "TIMEOUT=" + timeout,
        "examples/ci-gate.sh",
        manifest.toString(),
        "--namespace=" + tenant.namespace());
  }

  /** Patches a ConfigMap as the example says. LuaJ stands in for Argo CD's interpreter. */
  private String argoHealth(Resource<?> resource) {
    String name = space.root().getFileName().toString();
    if (configMap(name).get() == null) {
      tenant.kubectl("create", "configmap", name);
      tenant.kubectl("patch", "configmap", name, "--patch-file", "examples/argocd-health.yaml");
    }
    Map<String, Object> object = Yaml.parse(Yaml.json(resource.require()));
    String script =
        configMap(name)
            .require()
            .getData()
            .get("resource.customizations.health.trtllm-operator.dev_" + object.get("kind"));
    Globals lua = JsePlatform.standardGlobals();
    lua.set("obj", toLua(object));
    LuaValue health = lua.load(script).call();
    assertThat(health.get("message").checkjstring()).isNotEmpty();
    return health.get("status").checkjstring();
  }

  private Resource<ConfigMap> configMap(String name) {
    return Sandbox.API.configMaps().inNamespace(tenant.namespace()).withName(name);
  }

  private static LuaValue toLua(Object value) {
    if (value instanceof Map<?, ?> map) {
      LuaTable table = new LuaTable();
      map.forEach((key, member) -> table.set(key.toString(), toLua(member)));
      return table;
    }
    return value instanceof List<?> list
        ? LuaValue.listOf(list.stream().map(AutomationIT::toLua).toArray(LuaValue[]::new))
        : CoerceJavaToLua.coerce(value);
  }
}
