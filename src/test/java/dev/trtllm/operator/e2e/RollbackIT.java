package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Api;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** This operator under the CRDs of a later release, which the test has to itself. */
@Isolated
@Tag("isolated")
class RollbackIT {
  private static final String SCHEMA = "/spec/versions/0/schema/openAPIV3Schema/properties/";

  private final Tenant tenant = Tenant.create("rollback", "");

  @AfterEach
  void restoreTheCrds() {
    tenant.kubectl("delete", "slurmjob", "runtime", "phase", "--ignore-not-found");
    Program.output("kubectl", "apply", "--server-side", "--force-conflicts", "-f", "crds");
  }

  @Test
  void whatALaterReleaseStoredStallsThatRunAloneAndStaysWhole() {
    allow("spec/properties/container/properties/runtime", "Sarus");
    allow("status/properties/phase", "Archived");
    Sandbox.eventually("the wider schema")
        .ignoreExceptions()
        .until(
            () ->
                tenant.namedJob("runtime", "{command: ['true'], container: {runtime: Sarus}}")
                    != null);
    tenant.namedJob("phase", "command: ['true']");
    tenant.kubectl(
        "patch",
        "slurmjob",
        "phase",
        "--subresource=status",
        "--type=merge",
        "-p",
        "{\"status\": {\"phase\": \"Archived\"}}");

    try (OperatorProcess operator = OperatorProcess.start(tenant)) {
      tenant.job("command: ['true']").awaitSuccess();

      Sandbox.eventually("both are stalled")
          .untilAsserted(
              () -> {
                assertThat(shown("runtime"))
                    .startsWith("Sarus  UnknownValue True")
                    .contains("Sarus in spec.container.runtime");
                assertThat(shown("phase"))
                    .startsWith("Archived UnknownValue True")
                    .contains("Archived in status.phase");
              });
      assertThat(operator.metric("trtllm_slurm_commands_total", "command=\"sbatch\"")).isEqualTo(1);
    }
  }

  private String shown(String name) {
    return tenant
        .kubectl(
            "get",
            "slurmjob",
            name,
            "-o",
            "jsonpath={.spec.container.runtime} {.status.phase} {.status.reason}"
                + " {.status.conditions[?(@.type=='Stalled')].status} {.status.message}")
        .output()
        .strip();
  }

  private static void allow(String field, String value) {
    Program.output(
        "kubectl",
        "patch",
        "crd",
        "slurmjobs." + Api.GROUP,
        "--type=json",
        "-p",
        Yaml.json(
            List.of(Map.of("op", "add", "path", SCHEMA + field + "/enum/-", "value", value))));
  }
}
