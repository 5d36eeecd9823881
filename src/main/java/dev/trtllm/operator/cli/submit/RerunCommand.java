package dev.trtllm.operator.cli.submit;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.Manifests;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Subcommand;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    description = "Start a copy of a run, with changes, and print its name.",
    footer = {
      "",
      "The earlier run is left as it is.",
      "",
      "Examples:",
      "  kubectl trtllm rerun blackwell --clean --follow",
      "  kubectl trtllm rerun sweep --array 3,7 --time 4h"
    })
public final class RerunCommand implements Subcommand {
  @Parameters(paramLabel = RunRef.LABEL, description = RunRef.HELP)
  private String name = "";

  @Mixin private RunSubmitter submitter = new RunSubmitter();

  @Override
  public Exit run(Session session) throws IOException, InterruptedException {
    KubeApi kube = session.kube();
    RunName earlier = kube.run(name).runName();
    // Untyped, so that fields of a newer operator are copied too.
    GenericKubernetesResource stored =
        kube.untyped(earlier.kind().toString(), earlier.name()).require();
    return submitter.start(
        session,
        List.of(
            Manifests.rerunOf(
                kube.client()
                    .getKubernetesSerialization()
                    .convertValue(stored, ObjectNode.class))));
  }
}
