package dev.trtllm.operator.cli.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SharedConnectionTest {
  @Test
  void aliasesAreFoundInIncludedFilesAndPatternsAreNot(@TempDir Path home) throws IOException {
    Path directory = Files.createDirectories(home.resolve(".ssh/config.d")).getParent();
    Files.writeString(directory.resolve("config.d/site.conf"), "host=included\n");
    Files.writeString(home.resolve("other"), "Host \"quoted\"\n");
    Path config =
        Files.writeString(
            directory.resolve("config"),
            """
            Include config.d/*.conf missing/* ~/other
            Host one two *.example.org !three -oProxyCommand=x # four\r
              HostName five
            """);

    assertThat(SharedConnection.aliases(config, directory, 0))
        .containsExactly("included", "quoted", "one", "two");
  }
}
