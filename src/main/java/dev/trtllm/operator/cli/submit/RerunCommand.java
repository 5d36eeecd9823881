package dev.trtllm.operator.cli.submit;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.Manifests;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Session;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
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
public final class RerunCommand implements Callable<Exit> {
  @Parameters(paramLabel = RunRef.LABEL, description = RunRef.HELP)
  private String name = "";

  @Mixin private RunSubmitter launch = new RunSubmitter();

  private final Session session;

  public RerunCommand(Session session) {
    this.session = session;
  }

  @Override
  public Exit call() throws IOException, InterruptedException {
    KubeApi kube = session.kube();
    RunName earlier = kube.run(name).runName();
    // Untyped, so that fields of a newer operator are copied too.
    GenericKubernetesResource stored =
        kube.untyped(earlier.kind().toString(), earlier.name()).require();
    return launch.start(
        session,
        List.of(
            Manifests.rerunOf(
                kube.client()
                    .getKubernetesSerialization()
                    .convertValue(stored, ObjectNode.class))));
  }
}
