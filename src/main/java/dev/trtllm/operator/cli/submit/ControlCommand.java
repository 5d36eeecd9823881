package dev.trtllm.operator.cli.submit;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Subcommand;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Sets one of the switches that a run's spec allows to change. */
public abstract class ControlCommand implements Subcommand {
  @Parameters(paramLabel = RunRef.LABEL, arity = "1..*", description = RunRef.HELP)
  private List<String> names = new ArrayList<>();

  private final String patch;
  private final String effect;

  private ControlCommand(String field, boolean value, String effect) {
    this.effect = effect;
    this.patch = "{\"spec\":{\"" + field + "\":" + value + "}}";
  }

  String effect(RunStatus status) {
    return effect;
  }

  @Override
  public Exit run(Session session) {
    KubeApi kube = session.kube();
    // All are looked up first, so that a misspelt name changes nothing.
    for (Run<?> run : names.stream().<Run<?>>map(kube::run).toList()) {
      RunStatus status = run.statusOrNew();
      if (status.hasFinished()) {
        session.terminal().print(RunRef.of(run) + " has already finished: " + status.phase());
      } else {
        kube.resource(run.runName()).patch(PatchContext.of(PatchType.JSON_MERGE), patch);
        session.terminal().print(RunRef.of(run) + " " + effect(status));
      }
    }
    return Exit.OK;
  }

  @Command(
      description = "Cancel runs. Their logs and status stay.",
      footer = {"", "Examples:", "  kubectl trtllm cancel blackwell job/sweep"})
  public static final class Cancel extends ControlCommand {
    Cancel() {
      super("cancel", true, "is being cancelled");
    }
  }

  @Command(
      description = "Keep runs from starting. A job that already runs goes on.",
      footer = {"", "Examples:", "  kubectl trtllm hold blackwell"})
  public static final class Hold extends ControlCommand {
    Hold() {
      super("hold", true, "held");
    }

    @Override
    String effect(RunStatus status) {
      return status.phase() == Phase.RUNNING ? "held, but what already runs goes on" : "held";
    }
  }

  @Command(
      description = "Let held runs start.",
      footer = {"", "Examples:", "  kubectl trtllm release blackwell"})
  public static final class Release extends ControlCommand {
    Release() {
      super("hold", false, "released");
    }
  }
}
