package dev.trtllm.operator.cli.connect;

import dev.trtllm.operator.api.SlurmClusterSpec;
import dev.trtllm.operator.api.schema.FieldFormat;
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
   * Returns the workDir for a cluster that was given none. It is empty if the site asks for a
   * second factor and it is not {@code needed}, as the person then answers for the operator's login
   * only.
   */
  String defaultWorkDir(boolean needed) throws IOException, InterruptedException {
    Login login = route.logins().get(0);
    try (Connection connection = Connection.open(login, route.jump(), "", Logins.TIMEOUT)) {
      return inHome(connection.firstShell());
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
    return needed ? workDirBehindSecondFactor(login) : "";
  }

  private String workDirBehindSecondFactor(Login login) throws IOException, InterruptedException {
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
        return inHome(line.shell());
      }
    }
    String obstacle =
        "The site asks for a second factor, so finding your home directory would take a login of"
            + " its own.";
    if (!terminal.canAsk()) {
      throw Problem.usage(obstacle + " Pass --work-dir. Nothing was stored.");
    }
    terminal.tell(
        obstacle
            + " Name a directory on shared storage instead, which cannot be changed later, or press"
            + " Enter to log in twice.");
    String typed = askForWorkDir();
    if (!typed.isEmpty()) {
      return typed;
    }
    try (Connection connection = Logins.open(route, "", terminal)) {
      return inHome(connection.firstShell());
    }
  }

  private String askForWorkDir() throws IOException {
    while (true) {
      String typed = terminal.ask("Work directory: ");
      Optional<String> objection = FieldFormat.PATH.objection(typed);
      if (typed.isEmpty() || objection.isEmpty()) {
        return typed;
      }
      terminal.tell("It " + objection.get() + ".");
    }
  }

  private static String inHome(Shell shell) throws ShellException {
    return shell.run(new Command(HOME)).stdout().strip() + "/trtllm-operator";
  }
}
