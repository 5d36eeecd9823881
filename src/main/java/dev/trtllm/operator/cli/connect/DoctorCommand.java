package dev.trtllm.operator.cli.connect;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.OutputFormat;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.SshConfigFlag;
import dev.trtllm.operator.cli.core.Style;
import dev.trtllm.operator.cli.core.Subcommand;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.core.TextFormat;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = "Check each link to the cluster, and say how to fix a broken one.",
    footer = {
      "",
      "Examples:",
      "  kubectl trtllm doctor",
      "  kubectl trtllm doctor --cluster hopper -o json"
    })
public final class DoctorCommand implements Subcommand {
  private static final int INDENT = 25;

  @Option(
      names = "--cluster",
      paramLabel = "CLUSTER",
      description = "The SlurmCluster. Default: default.")
  private String cluster = Api.DEFAULT_CLUSTER;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "How long to wait for the operator. Default: 15.")
  private int timeoutSeconds = 15;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = OutputFormat.HELP)
  private @Nullable OutputFormat format;

  @Mixin private SshConfigFlag config = new SshConfigFlag();

  @Override
  public Exit run(Session session) throws InterruptedException {
    Terminal terminal = session.terminal();
    int width = terminal.size(Terminal.Channel.OUT).columns();
    List<DoctorChecks.Finding> findings = new ArrayList<>();
    new DoctorChecks(
            session,
            cluster,
            config,
            Duration.ofSeconds(timeoutSeconds),
            finding -> {
              findings.add(finding);
              if (format == null) {
                terminal.print(line(finding, terminal.style(Terminal.Channel.OUT), width));
              }
            })
        .run();
    if (format != null) {
      terminal.print(format.of(Map.of("checks", findings)));
    }
    return findings.stream().anyMatch(finding -> finding.state() == DoctorChecks.State.BROKEN)
        ? Exit.FAILED
        : Exit.OK;
  }

  private static String line(DoctorChecks.Finding finding, Style style, int width) {
    Style.Tone tone =
        switch (finding.state()) {
          case OK -> Style.Tone.GOOD;
          case BROKEN -> Style.Tone.BAD;
          case UNCHECKED -> Style.Tone.WAITING;
        };
    return "%-14s".formatted(finding.link())
        + style.paint(tone, "%-11s".formatted(finding.state()))
        + String.join(
            "\n" + " ".repeat(INDENT), TextFormat.wrap(finding.message(), width - INDENT));
  }
}
