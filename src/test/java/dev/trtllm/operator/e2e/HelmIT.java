package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The chart, against the sandbox's API server. Its pods are admitted there, but never run. */
class HelmIT {
  private static final String CHART = Installation.CHART;

  @Test
  void aReleaseIsInstalledUpgradedAndRemovedAndLeavesTheResources() {
    Tenant home = new Tenant(Sandbox.unique("helm"));
    Sandbox.ensureNamespace(home.namespace());
    home.kubectl(
        "label", "namespace", home.namespace(), "pod-security.kubernetes.io/enforce=restricted");
    String cluster =
        "--set-json=slurmCluster.spec={\"workDir\": \"/work\", \"ssh\": {\"host\": \"127.0.0.1\","
            + " \"port\": %s, \"user\": \"alice\", \"secretName\": \"key\"}}"
                .formatted(Sandbox.variable("SANDBOX_SSH_PORT"));

    String notes = helm(home, "install", "trtllm-operator", CHART, cluster);

    assertThat(notes).contains("create secret generic key", "trtllmcluster/default");
    Sandbox.eventually("two pods pass the restricted profile").until(() -> pods(home).size() == 2);
    assertThat(operatorMay(home, "get", "secrets", "default")).isTrue();
    assertThat(operatorMay(home, "list", "secrets", "default")).isFalse();
    home.kubectl("create", "rolebinding", "viewer", "--clusterrole=view", "--user=viewer");
    home.kubectl("create", "rolebinding", "editor", "--clusterrole=edit", "--user=editor");
    Sandbox.eventually("the aggregated roles")
        .until(
            () ->
                may(home, "--as=viewer", "list", "trtllmbuilds")
                    && may(home, "--as=editor", "create", "trtllmbuilds"));
    assertThat(may(home, "--as=viewer", "create", "trtllmbuilds")).isFalse();
    assertThat(may(home, "--as=editor", "update", "trtllmbuilds", "--subresource=status"))
        .isFalse();
    RunHandle build = home.build("source: {path: /src}");

    helm(
        home,
        "upgrade",
        "trtllm-operator",
        CHART,
        "--reuse-values",
        "--set=watchNamespaces={" + home.namespace() + "}",
        "--set=replicas=1,leaderElection.enabled=false,dashboard.enabled=true");

    Sandbox.eventually("a pod with the new arguments")
        .untilAsserted(
            () ->
                assertThat(pods(home))
                    .flatExtracting(pod -> pod.getSpec().getContainers().get(0).getArgs())
                    .contains("--namespaces=" + home.namespace()));
    assertThat(operatorMay(home, "get", "secrets", "default")).isFalse();
    assertThat(operatorMay(home, "get", "secrets", home.namespace())).isTrue();

    helm(home, "uninstall", "trtllm-operator");

    assertThat(home.kubectl("get", "deployments,services,roles", "-o", "name").output()).isEmpty();
    assertThat(build.resource().get()).isNotNull();
    assertThat(home.cluster("default").resource().require().isMarkedForDeletion()).isFalse();
  }

  @Test
  void theChartPassesLintAndCarriesTheCrds() throws IOException {
    Program.output(
        "helm",
        "lint",
        "--strict",
        CHART,
        "--set=serviceMonitor.enabled=true,prometheusRule.enabled=true,dashboard.enabled=true");

    try (Stream<Path> crds = Files.list(Path.of("crds"))) {
      assertThat(Program.output("helm", "show", "crds", CHART))
          .contains(crds.map(crd -> Sandbox.read(crd).strip()).toList());
    }
  }

  @Test
  void aTunnelRunsBesideTheOperator() {
    PodSpec pod =
        Installation.pod(
            Installation.render(
                "tunnelled",
                """
                extraContainers: [{name: tunnel, image: tunnel, volumeMounts: [{name: vpn, mountPath: /vpn}]}]
                extraVolumes: [{name: vpn, secret: {secretName: vpn}}]
                extraVolumeMounts: [{name: vpn, mountPath: /certificates}]
                """));

    assertThat(pod.getContainers())
        .extracting(
            container -> container.getName() + container.getVolumeMounts().get(0).getMountPath())
        .containsExactly("operator/certificates", "tunnel/vpn");
    assertThat(pod.getVolumes().get(0).getSecret().getSecretName()).isEqualTo("vpn");
  }

  @Test
  void theIngressLeadsToTheFilesAndNamesTheLinks() {
    Sandbox.ensureNamespace("published");
    List<HasMetadata> objects =
        Installation.render(
            "published",
            "files: {ingress: {enabled: true, host: wheels.example.org, tlsSecretName: tls,"
                + " className: nginx}}");
    Ingress ingress = (Ingress) Sandbox.API.resource(only(objects, "Ingress")).dryRun().create();
    String service =
        ingress
            .getSpec()
            .getRules()
            .get(0)
            .getHttp()
            .getPaths()
            .get(0)
            .getBackend()
            .getService()
            .getName();

    assertThat(objects)
        .anyMatch(
            object ->
                object.getKind().equals("Service")
                    && object.getMetadata().getName().equals(service));
    assertThat(Installation.pod(objects).getContainers().get(0).getArgs())
        .contains("--files-url=https://wheels.example.org", "--files-service=published/" + service);
    assertThat(
            Installation.pod(Installation.render("published", "{}"))
                .getContainers()
                .get(0)
                .getArgs())
        .anyMatch(flag -> flag.matches("--files-url=http://.*-files.published.svc:8090"));
  }

  /** As after {@code helm upgrade --reuse-values} from a release that had no such values. */
  @Test
  void theFilesValuesMayBeMissing() {
    assertThat(Program.output("helm", "template", CHART, "--set=files=null"))
        .contains("--files-bind-address=:8090");
  }

  @Test
  void theMonitoringObjectsHoldTheTestedFiles() {
    List<HasMetadata> objects =
        Installation.render(
            "monitored",
            """
            serviceMonitor: {enabled: true, labels: {release: prometheus}}
            prometheusRule: {enabled: true}
            dashboard: {enabled: true}
            files: {enabled: false}
            """);

    assertThat(spec(objects, "PrometheusRule"))
        .isEqualTo(Yaml.parse(Sandbox.read(Path.of(CHART, "files/alerts.yaml"))));
    assertThat(((ConfigMap) only(objects, "ConfigMap")).getData().values())
        .containsExactly(Sandbox.read(Path.of(CHART, "files/dashboard.json")));
    assertThat(only(objects, "ServiceMonitor").getMetadata().getLabels())
        .containsEntry("release", "prometheus");
    Map<String, Object> monitor = spec(objects, "ServiceMonitor");
    assertThat(Yaml.json(monitor)).contains("\"honorLabels\":true", "\"port\":\"metrics\"");
    assertThat(only(objects, "Service").getMetadata().getLabels().entrySet())
        .containsAll(labels(((Map<?, ?>) monitor.get("selector")).get("matchLabels")).entrySet());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "replicaCount=1 | replicaCount",
        "serviceMonitor.enable=true | enable",
        "files.ingress.enabled=true | files.ingress.host",
        "log.format=xml | /log/format",
        "watchNamespaces=team-a | /watchNamespaces",
        "resources.limits.memroy=1Gi | memroy",
        "leaderElection.enabled=false | set replicas=1",
        "watchNamespaces={a},slurmCluster.namespace=b,slurmCluster.spec.workDir=/w | would not see"
      })
  void aMistakeInTheValuesIsNamed(String setting, String explanation) {
    Program helm = Program.run("helm", "template", CHART, "--set=" + setting);

    assertThat(helm.status()).isNotZero();
    assertThat(helm.output()).contains(explanation);
  }

  private static String helm(Tenant home, String... arguments) {
    return Program.output(
        Stream.concat(Stream.of("helm", "--namespace", home.namespace()), Stream.of(arguments))
            .toArray(String[]::new));
  }

  private static List<Pod> pods(Tenant home) {
    return Sandbox.API.pods().inNamespace(home.namespace()).list().getItems();
  }

  private static boolean operatorMay(Tenant home, String verb, String what, String where) {
    return may(
        new Tenant(where),
        "--as=system:serviceaccount:" + home.namespace() + ":trtllm-operator",
        verb,
        what);
  }

  private static boolean may(Tenant where, String... question) {
    String answer =
        where
            .kubectl(
                Stream.concat(Stream.of("auth", "can-i"), Stream.of(question))
                    .toArray(String[]::new))
            .output();
    assertThat(answer).matches("(?s)(yes|no).*");
    return answer.startsWith("yes");
  }

  private static HasMetadata only(List<HasMetadata> objects, String kind) {
    return objects.stream().filter(each -> each.getKind().equals(kind)).findFirst().orElseThrow();
  }

  private static Map<String, Object> spec(List<HasMetadata> objects, String kind) {
    return Yaml.parse(Yaml.json(Yaml.parse(Yaml.json(only(objects, kind))).get("spec")));
  }

  @SuppressWarnings("unchecked")
  private static Map<String, String> labels(Object map) {
    return (Map<String, String>) map;
  }
}
