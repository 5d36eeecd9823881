package dev.trtllm.operator.cli.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.cli.core.SshConfigFlag;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.ssh.InProcessServer;
import dev.trtllm.operator.ssh.Route;
import dev.trtllm.operator.ssh.StandInFactor;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** How connect comes by a workDir on a site with a second factor. */
@Timeout(value = 3, unit = TimeUnit.MINUTES)
class TrialLoginTest {
  private final ByteArrayOutputStream shown = new ByteArrayOutputStream();

  @TempDir Path home;
  private InProcessServer site;
  private StandInFactor factor;

  @BeforeEach
  void start() throws IOException {
    site = new InProcessServer(home);
    factor =
        new StandInFactor(
            site,
            "publickey,keyboard-interactive",
            List.of("right"),
            StandInFactor.Round.asking("Code: "));
  }

  @AfterEach
  void stop() throws IOException {
    site.close();
  }

  @Test
  void aDirectoryThatIsTypedCostsNoLogin() throws Exception {
    assertThat(typing("~/ci\n /shared/alice/ci \r\n")).isEqualTo("/shared/alice/ci");
    assertThat(shown.toString(UTF_8)).contains("It must be an absolute path");
    assertThat(factor.started).hasValue(0);
  }

  @Test
  void enterLogsInToFindTheHome() throws Exception {
    assertThat(typing("\nright\n")).isEqualTo(home.toRealPath() + "/trtllm-operator");
    assertThat(factor.received).containsExactly("right");
  }

  private String typing(String keys) throws Exception {
    PrintStream screen = new PrintStream(shown, true, UTF_8);
    Terminal terminal =
        new Terminal(
            new ByteArrayInputStream(keys.getBytes(UTF_8)),
            screen,
            screen,
            Set.of(Terminal.Channel.values()),
            Map.of("HOME", home.toString()));
    SshConfigFlag config =
        CommandLine.populateCommand(new SshConfigFlag(), "--ssh-config", "/dev/null");
    return new TrialLogin(new Route(List.of(site.login()), null), config, terminal)
        .defaultWorkDir(true);
  }
}
