package dev.trtllm.operator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.trtllm.operator.cli.PluginParser;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps the manual from drifting. ManifestIT applies its manifests. */
class ManualTest {
  private static final String PLUGIN = "kubectl trtllm ";

  @ParameterizedTest
  @MethodSource("pluginCommands")
  void thePluginTakesEachCommandOfTheManualAndOfItsOwnHelp(String line) {
    String[] words =
        Pattern.compile("'[^']*'|\\S+")
            .matcher(line.substring(PLUGIN.length()).replaceFirst(" #.*", ""))
            .results()
            .map(word -> word.group().replace("'", ""))
            .toArray(String[]::new);

    assertThatNoException().isThrownBy(() -> PluginParser.create().parseArgs(words));
  }

  @ParameterizedTest
  @MethodSource("dev.trtllm.operator.Manual#pages")
  void linksLeadToFilesAndHeadings(Path page) {
    for (MatchResult link :
        Pattern.compile("]\\((?!https:)([^)#]*)(?:#([^)]*))?\\)")
            .matcher(Manual.text(page))
            .results()
            .toList()) {
      Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
      assertThat(target).exists();
      if (link.group(2) != null) {
        assertThat(anchors(target)).as("headings of " + target).contains(link.group(2));
      }
    }
  }

  static Stream<String> pluginCommands() {
    return Stream.concat(
            Manual.blocks("sh").stream().flatMap(String::lines),
            PluginParser.create().getSubcommands().values().stream()
                .flatMap(command -> Stream.of(command.getCommandSpec().usageMessage().footer())))
        .map(String::strip)
        .filter(line -> line.startsWith(PLUGIN))
        .distinct();
  }

  private static List<String> anchors(Path page) {
    return Manual.text(page)
        .lines()
        .filter(line -> line.startsWith("#"))
        .map(
            line ->
                line.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").strip().replace(' ', '-'))
        .toList();
  }
}
