package dev.trtllm.operator.e2e;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.trtllm.operator.api.Phase;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.rbac.ClusterRole;
import io.fabric8.kubernetes.api.model.rbac.PolicyRule;
import io.fabric8.kubernetes.api.model.rbac.Role;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What the chart's roles allow, and what happens without them. */
class PrivilegesIT {
  private final Tenant tenant = Tenant.create("rights", "");

  @Test
  void theOperatorUsesEveryRightThatItHasAndAsksForNoOther() {
    Installation chart = Installation.create("audited", Installation.watching(tenant));
    try (OperatorProcess operator = OperatorProcess.start(chart)) {
      RunHandle job = tenant.job("{command: [hostname], ttlSecondsAfterFinished: 0}");
      RunHandle build =
          tenant.build(Workspace.empty().build(), "{cancel: true, ttlSecondsAfterFinished: 0}");
      Sandbox.eventually("both have run and expired")
          .until(() -> job.resource().get() == null && build.resource().get() == null);

      Sandbox.eventually("the audit log")
          .untilAsserted(
              () ->
                  assertThat(requestsOf(chart))
                      .containsExactlyInAnyOrderElementsOf(rights(chart.objects())));
    }
    assertThat(rights(Installation.render("audited", "rbac: {aggregate: false}")))
        .as("for all namespaces")
        .isEqualTo(rights(chart.objects()));
    assertThat(chart.objects()).extracting(HasMetadata::getKind).doesNotContain("ClusterRole");
  }

  @Test
  void deletingANamespaceCancelsItsJobsThoughTheRoleGoesFirst() {
    Tenant neighbour = Tenant.create("rights", "");
    Installation chart =
        Installation.create(
            "operators",
            Installation.watching(tenant, neighbour),
            "{replicas: 1, leaderElection: {enabled: false}, files: {enabled: false}}");
    try (OperatorProcess operator = OperatorProcess.start(chart)) {
      String id = tenant.job("command: [sleep, '600']").awaitPhase(Phase.RUNNING).jobId();

      // Kubernetes empties a namespace in no fixed order; this is the worst one.
      tenant.kubectl("delete", "rolebindings", "--all");
      Sandbox.API.namespaces().withName(tenant.namespace()).delete();

      Sandbox.eventually("the cancellation")
          .until(() -> Sandbox.squeue(id, "%T").equals("CANCELLED"));
    }

    try (OperatorProcess restarted = OperatorProcess.start(chart)) {
      assertThat(restarted.log()).contains("Not watching namespace " + tenant.namespace());
      neighbour.job("command: [hostname]").awaitSuccess();
      assertThat(restarted.get("/healthz").statusCode()).isEqualTo(200);
    }

    // The operator may no longer remove its finalizers. This is the manual's way out.
    for (String name : tenant.kubectl("get", "slurm", "-o", "name").output().lines().toList()) {
      tenant.kubectl("patch", name, "--type=merge", "-p", "{\"metadata\":{\"finalizers\":null}}");
    }
    assertThat(tenant.kubectl("get", "slurm", "-o", "name").output()).isEmpty();
  }

  @Test
  void anOperatorWithRolesThatIsToldToWatchEverythingSaysWhatIsMissing() {
    Installation chart = Installation.create("operators", Installation.watching(tenant));

    Program operator =
        Program.run(
            "env",
            "KUBECONFIG=" + chart.kubeconfig(),
            "TRTLLM_OPERATOR_METRICS_BIND_ADDRESS=127.0.0.1:0",
            "bin/trtllm-operator");

    assertThat(operator.status()).isEqualTo(1);
    assertThat(operator.output())
        .contains("may not list slurmclusters in all namespaces", "--namespaces")
        .doesNotContain("Exception");
  }

  /** Each as "verb resource". */
  private static Set<String> rights(List<HasMetadata> objects) {
    return objects.stream()
        // That Role is for people.
        .filter(object -> !object.getMetadata().getName().endsWith("-files"))
        .flatMap(PrivilegesIT::rules)
        .flatMap(
            rule ->
                rule.getVerbs().stream()
                    .flatMap(verb -> rule.getResources().stream().map(what -> verb + " " + what)))
        .collect(toSet());
  }

  private static Stream<PolicyRule> rules(HasMetadata object) {
    if (object instanceof Role role) {
      return role.getRules().stream();
    }
    return object instanceof ClusterRole role ? role.getRules().stream() : Stream.empty();
  }

  private static Set<String> requestsOf(Installation chart) {
    return Sandbox.read(Sandbox.DIRECTORY.resolve("log/audit.log"))
        .lines()
        .filter(line -> line.contains(":audited:" + chart.name() + "\"") && line.endsWith("}"))
        .map(line -> Sandbox.API.getKubernetesSerialization().unmarshal(line, JsonNode.class))
        .filter(request -> request.has("objectRef"))
        .map(
            request ->
                request.get("verb").asText()
                    + " "
                    + request.at("/objectRef/resource").asText()
                    + (request.get("objectRef").has("subresource")
                        ? "/" + request.at("/objectRef/subresource").asText()
                        : "")
                    + (request.at("/responseStatus/code").asInt() == 403 ? " (refused)" : ""))
        .collect(toSet());
  }
}
