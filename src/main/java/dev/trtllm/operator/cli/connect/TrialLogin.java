package dev.trtllm.operator.cli.connect;

import dev.trtllm.operator.api.SlurmClusterSpec;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Logins;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.SharedConnection;
import dev.trtllm.operator.cli.core.SshConfigFlag;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Connection;
import dev.trtllm.operator.ssh.Login;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.Route;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** A login from this machine, which shows that a key works before it is stored. */
record TrialLogin(Route route, SshConfigFlag config, Terminal terminal) {
  private static final Script HOME = Script.load(TrialLogin.class, "home.sh");

  /**
   * Returns the account's home directory. It is empty if the site asks for a second factor and the
   * home is not {@code needed}, as the person then answers for the operator's login only.
   */
  String home(boolean needed) throws IOException, InterruptedException {
    Login login = route.logins().get(0);
    try (Connection connection = Connection.open(login, route.jump(), "", Logins.TIMEOUT)) {
      return homeIn(connection.firstShell());
    } catch (LoginException e) {
      if (e.kind() == LoginException.Kind.HOST_KEY_CHANGED) {
        throw new Problem(
            Exit.DENIED,
            e.getMessage().split(", but ", 2)[0]
                + ", but your known_hosts has another. If the site confirms the change, forget"
                + " the old one with `ssh-keygen -R`.");
      }
      if (e.kind() != LoginException.Kind.SECOND_FACTOR_REQUIRED) {
        throw Problem.of(e);
      }
    }
    return needed ? homeBehindSecondFactor(login) : "";
  }

  private String homeBehindSecondFactor(Login login) throws IOException, InterruptedException {
    SlurmClusterSpec.Ssh site =
        new SlurmClusterSpec.Ssh(
            login.host(),
            login.port(),
            login.user(),
            "",
            List.of(),
            null,
            login.hostKeyAlias(),
            null);
    Optional<SharedConnection> shared = SharedConnection.find(site, login.user(), config, terminal);
    if (shared.isPresent()) {
      try (Logins.Line line = shared.get().open("")) {
        return homeIn(line.shell());
      }
    }
    if (!terminal.canAsk()) {
      throw Problem.usage(
          "The site asks for a second factor, so finding your home directory would take a login of"
              + " its own. Pass --work-dir. Nothing was stored.");
    }
    terminal.tell(
        "The site will ask twice: now, to find your home directory, and then for the operator."
            + " With --work-dir it asks once.");
    try (Connection connection = Logins.open(route, "", terminal)) {
      return homeIn(connection.firstShell());
    }
  }

  private static String homeIn(Shell shell) throws ShellException {
    return shell.run(new Command(HOME)).stdout().strip();
  }
}
