package dev.trtllm.operator.cli;

import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Terminal;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;

/** The plugin's whole command line, for tests in other packages. */
public final class PluginParser {
  private PluginParser() {}

  public static CommandLine create() {
    try (Session session = new Session(Terminal.ofProcess())) {
      return Plugin.parser(session, List.of());
    }
  }

  public static List<String> exitCodes() {
    return Stream.of(Exit.values()).map(exit -> exit + " " + exit.code()).toList();
  }
}
