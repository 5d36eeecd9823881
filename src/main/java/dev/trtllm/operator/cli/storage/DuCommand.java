package dev.trtllm.operator.cli.storage;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.LoginFlags;
import dev.trtllm.operator.cli.core.OutputFormat;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Subcommand;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.cli.core.TextTable;
import dev.trtllm.operator.retention.Item;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = "Show what takes the space in a cluster's workDir, and why it is kept.",
    footer = {
      "",
      "It walks all of workDir at low priority, which can take minutes.",
      "",
      "Examples:",
      "  kubectl trtllm du",
      "  kubectl trtllm du --cluster hopper --all"
    })
public final class DuCommand implements Subcommand {
  private static final int LARGEST = 15;

  /** In the order of measuring, so that what they share counts for the first. */
  private static final List<Map.Entry<String, String>> DIRECTORIES =
      List.of(
          Map.entry("runs", "logs, wheels and jobs' own working directories"),
          Map.entry("installs", "installed wheels and their requirements"),
          Map.entry("images", "imported images"),
          Map.entry("checkouts", "fetched commits"),
          Map.entry("trees", "warm checkouts with their build directories"),
          Map.entry("git", "git mirrors"),
          Map.entry("ccache", "the compiler cache"),
          Map.entry("downloads", "the caches of pip and CMake"),
          Map.entry("prepared", "archives for compiles without internet"),
          Map.entry("scratch", "temporary files of running jobs"),
          Map.entry(".", "everything else"));

  @Option(
      names = "--cluster",
      paramLabel = "CLUSTER",
      description = "The SlurmCluster. Default: default.")
  private String cluster = Api.DEFAULT_CLUSTER;

  @Option(names = "--all", description = "List every run and image, not only the largest.")
  private boolean all;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = OutputFormat.HELP)
  private @Nullable OutputFormat format;

  @Mixin private LoginFlags login = new LoginFlags();

  /** What {@code -o} prints. */
  record Usage(
      String workDir, long bytes, Map<String, Long> directories, List<ItemTable.Row> items) {}

  @Override
  public Exit run(Session session) throws IOException, InterruptedException {
    return WorkDirView.open(
        session,
        cluster,
        login,
        view -> {
          Usage usage = measure(view);
          session.terminal().print(format != null ? format.of(usage) : screen(usage, session));
          return Exit.OK;
        });
  }

  /**
   * What stays longest is measured first, so that an item's size is what its removal would free.
   */
  private static Usage measure(WorkDirView view) throws IOException, InterruptedException {
    List<Item> items = view.survey().inspect(view.items());
    Stream<String> ofItems =
        items.stream()
            .sorted(
                Comparator.comparing((Item item) -> item.keptBecause() == null)
                    .thenComparing(Item::lastUsed, Comparator.reverseOrder()))
            .flatMap(item -> item.paths().stream());
    Map<String, Long> sizes =
        view.survey()
            .storage()
            .measure(
                Stream.concat(ofItems, DIRECTORIES.stream().map(Map.Entry::getKey))
                    .distinct()
                    .toList());
    Map<String, Long> directories = new LinkedHashMap<>();
    DIRECTORIES.forEach(directory -> directories.put(directory.getKey(), 0L));
    sizes.forEach(
        (path, bytes) ->
            directories.merge(
                Optional.of(path.split("/", 2)[0]).filter(directories::containsKey).orElse("."),
                bytes,
                Long::sum));
    return new Usage(
        view.workDir(),
        sizes.values().stream().mapToLong(Long::longValue).sum(),
        directories,
        ItemTable.rows(items, sizes).stream()
            .sorted(Comparator.comparing(ItemTable.Row::bytes).reversed())
            .toList());
  }

  private String screen(Usage usage, Session session) {
    Terminal terminal = session.terminal();
    TextTable table = new TextTable(List.of("SIZE", "DIRECTORY", "WHAT IT HOLDS"));
    DIRECTORIES.stream()
        .filter(directory -> usage.directories().getOrDefault(directory.getKey(), 0L) > 0)
        .sorted(
            Comparator.comparing(
                directory -> -usage.directories().getOrDefault(directory.getKey(), 0L)))
        .forEach(
            directory ->
                table.add(
                    Stream.of(
                            TextFormat.bytes(
                                usage.directories().getOrDefault(directory.getKey(), 0L)),
                            directory.getKey(),
                            directory.getValue())
                        .map(TextTable.Cell::of)
                        .toList()));
    List<String> lines =
        new ArrayList<>(
            List.of(usage.workDir() + " holds " + TextFormat.bytes(usage.bytes()) + ".", ""));
    lines.addAll(
        table.lines(
            terminal.style(Terminal.Channel.OUT), terminal.size(Terminal.Channel.OUT).columns()));
    List<ItemTable.Row> shown =
        all ? usage.items() : usage.items().stream().limit(LARGEST).toList();
    if (!shown.isEmpty()) {
      lines.addAll(List.of("", ItemTable.of(shown, terminal)));
      if (shown.size() < usage.items().size()) {
        lines.add("and " + (usage.items().size() - shown.size()) + " more, which --all lists");
      }
      lines.addAll(
          List.of(
              "",
              "To free space: kubectl trtllm prune --older-than 30d"
                  + TextFormat.clusterFlag(cluster)
                  + session.scope(session.kube().namespace())));
    }
    return String.join("\n", lines);
  }
}
