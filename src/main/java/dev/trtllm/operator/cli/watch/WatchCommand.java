package dev.trtllm.operator.cli.watch;

import static java.util.stream.Collectors.joining;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.OutputFormat;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Subcommand;
import dev.trtllm.operator.cli.core.Terminal;
import io.fabric8.kubernetes.api.model.KubernetesResourceList;
import io.fabric8.kubernetes.client.dsl.FilterWatchListDeletable;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    description = "Show a live table of runs, with pipelines as trees.",
    footer = {
      "",
      "Without a terminal, a row is printed whenever its run changes.",
      "",
      "Examples:",
      "  kubectl trtllm watch",
      "  kubectl trtllm watch -A -l team=inference",
      "  kubectl trtllm watch --once"
    })
public final class WatchCommand implements Subcommand {
  private static final long FRAME_MILLIS = 500;

  @Option(
      names = {"-A", "--all-namespaces"},
      description = "Show the runs of every namespace.")
  private boolean everywhere;

  @Option(
      names = {"-l", "--selector"},
      paramLabel = "LABELS",
      description = "Show only runs with these labels.")
  private String selector = "";

  @Option(names = "--once", description = "Print the table once and exit.")
  private boolean once;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "Print the runs once, as json or yaml.")
  private @Nullable OutputFormat format;

  private final Map<String, String> printed = new HashMap<>();
  private List<String> frame = List.of();

  @Override
  public Exit run(Session session) throws InterruptedException {
    Terminal terminal = session.terminal();
    KubeApi kube = session.kube();
    // Listed first even when watching, because an informer would retry a refusal in silence.
    List<Run<?>> runs =
        Stream.of(RunKind.values())
            .<Run<?>>flatMap(kind -> selected(kube, KubeApi.type(kind)).list().getItems().stream())
            .toList();
    if (format != null) {
      terminal.print(format.ofList(runs));
      return Exit.OK;
    }
    if (runs.isEmpty()) {
      terminal.tell(
          "No runs "
              + (everywhere ? "in any namespace" : "in namespace " + kube.namespace())
              + (once ? "." : " yet."));
    }
    if (!once) {
      watch(kube, terminal);
    } else if (!runs.isEmpty()) {
      table(terminal)
          .lines(table(terminal).rows(runs), terminal.size(Terminal.Channel.OUT).columns())
          .forEach(terminal::print);
    }
    return Exit.OK;
  }

  private void watch(KubeApi kube, Terminal terminal) throws InterruptedException {
    List<SharedIndexInformer<? extends Run<?>>> informers =
        Stream.of(RunKind.values())
            .<SharedIndexInformer<? extends Run<?>>>map(
                kind -> selected(kube, KubeApi.type(kind)).inform())
            .toList();
    while (!terminal.out().checkError()) {
      if (!informers.stream().allMatch(SharedIndexInformer::isRunning)) {
        throw new Problem(Exit.UNREACHABLE, "The API server ended the watch. Start it again.");
      }
      List<Run<?>> runs =
          informers.stream()
              .<Run<?>>flatMap(informer -> informer.getStore().list().stream())
              .toList();
      if (terminal.style(Terminal.Channel.OUT).fancy()) {
        redraw(terminal, runs, informers.stream().allMatch(SharedIndexInformer::isWatching));
      } else {
        printChanges(terminal, runs);
      }
      Thread.sleep(FRAME_MILLIS);
    }
  }

  private void redraw(Terminal terminal, List<Run<?>> runs, boolean current) {
    List<String> lines =
        new ArrayList<>(table(terminal).lines(runs, terminal.size(Terminal.Channel.OUT)));
    if (!current) {
      lines.add("Reconnecting to the API server");
    }
    if (!lines.equals(frame)) {
      // Lines are overwritten rather than cleared first, which would flicker.
      terminal
          .out()
          .print(
              (frame.isEmpty() ? "" : "\u001b[" + frame.size() + "F")
                  + lines.stream().map(line -> "\u001b[2K" + line + "\n").collect(joining())
                  + "\u001b[J");
      frame = lines;
    }
  }

  private void printChanges(Terminal terminal, List<Run<?>> runs) {
    RunTable table = table(terminal);
    List<RunTable.Row> rows = table.rows(runs);
    List<String> lines = table.lines(rows, Integer.MAX_VALUE);
    if (frame.isEmpty() && !rows.isEmpty()) {
      frame = lines;
      terminal.print(lines.get(0));
    }
    for (int i = 0; i < rows.size(); i++) {
      Run<?> run = rows.get(i).run();
      RunStatus status = run.statusOrNew();
      String news =
          Arrays.asList(
                  status.phase(),
                  status.jobId(),
                  status.reason(),
                  status.progress(),
                  status.estimatedStartTime())
              .toString();
      if (!news.equals(printed.put(run.getMetadata().getUid(), news))) {
        terminal.print(lines.get(i + 1));
      }
    }
    printed
        .keySet()
        .retainAll(
            runs.stream().map(run -> run.getMetadata().getUid()).collect(Collectors.toSet()));
  }

  private RunTable table(Terminal terminal) {
    return new RunTable(everywhere, terminal.style(Terminal.Channel.OUT), Instant.now());
  }

  private <T extends Run<?>>
      FilterWatchListDeletable<T, KubernetesResourceList<T>, Resource<T>> selected(
          KubeApi kube, Class<T> type) {
    var all = kube.client().resources(type);
    var scoped = everywhere ? all.inAnyNamespace() : all.inNamespace(kube.namespace());
    return selector.isEmpty() ? scoped : scoped.withLabelSelector(selector);
  }
}
