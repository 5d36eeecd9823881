package dev.trtllm.operator.cli.watch;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.cli.core.Backoff;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Style;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.core.TextFormat;
import java.time.Duration;

/** Keeps up with one run, and remarks on each change in how it stands. */
public final class FollowedRun {
  private final KubeApi kube;
  private final Terminal terminal;

  /** It grows slowly, so that the end of a short step is not noticed seconds late. */
  private final Backoff backoff = new Backoff(Duration.ofSeconds(2), 5);

  private Run<?> run;
  private String told = "";

  public FollowedRun(Session session, Run<?> run) {
    this.kube = session.kube();
    this.terminal = session.terminal();
    this.run = run;
  }

  public Run<?> run() {
    return run;
  }

  public RunStatus status() {
    return run.statusOrNew();
  }

  public void lookAgain(boolean soon) throws InterruptedException {
    if (soon) {
      backoff.quicken();
    }
    backoff.pause();
    run = kube.refresh(run);
  }

  /** Says where the run stands, if that is news. */
  public void remark() {
    RunStatus status = status();
    String standing = standing(status);
    if (!status.hasFinished() && !standing.equals(told)) {
      told = standing;
      backoff.quicken();
      Style style = terminal.style(Terminal.Channel.ERR);
      String text = RunRef.of(run) + ": " + standing;
      TextFormat.wrap(text, terminal.size(Terminal.Channel.ERR).columns())
          .forEach(
              line -> terminal.err().println(style.paint(Style.Tone.of(status.phase()), line)));
      terminal.err().flush();
    }
  }

  public void awaitEnd() throws InterruptedException {
    while (!status().hasFinished()) {
      remark();
      lookAgain(false);
    }
  }

  private static String standing(RunStatus status) {
    if (status.phase() == null) {
      return "waiting for the operator";
    }
    RunStatus.Progress progress = status.progress();
    return requireNonNullElse(status.message(), status.phase().toString())
        + (progress == null || progress.tasks() == null ? "" : " " + progress.summary());
  }
}
