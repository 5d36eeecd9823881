package dev.trtllm.operator.cli.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.api.SlurmClusterSpec;
import dev.trtllm.operator.api.schema.SpecValidator;
import dev.trtllm.operator.ssh.Failover;
import dev.trtllm.operator.ssh.FramedShell;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.LoginException.Kind;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.ssh.StreamedScript;
import dev.trtllm.operator.text.Printable;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * A shell through the caller's own {@code ssh}, which brings their agent, prompts and shared
 * sessions.
 */
final class OpenSshLogin {
  private static final int ERROR_BYTES = 4096;
  private static final List<String> NO_EXTRAS =
      List.of("-T", "-a", "-x", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none");

  private OpenSshLogin() {}

  /** Someone else wrote this spec, and it is about to reach the caller's command line. */
  static void requireValid(SlurmClusterSpec cluster) {
    SpecValidator.objection(cluster)
        .ifPresent(
            objection -> {
              throw new Problem(Exit.FAILED, "The SlurmCluster is not usable: " + objection);
            });
  }

  static Logins.Line open(SharedConnection shared, String setup)
      throws LoginException, InterruptedException {
    List<String> words = new ArrayList<>(shared.ssh());
    words.addAll(NO_EXTRAS);
    words.addAll(List.of("--", shared.name(), FramedShell.COMMAND));
    return start(
        words, setup, shared.user() + "@" + shared.name() + ", over your shared connection");
  }

  /** Without the cluster's setup: whoever may edit that must not get to run it as the caller. */
  static Logins.Line open(
      SlurmClusterSpec cluster, LoginFlags flags, boolean canAsk, List<String> options)
      throws LoginException, InterruptedException {
    List<String> hosts = new ArrayList<>(cluster.ssh().fallbackHosts());
    hosts.add(0, cluster.ssh().host());
    return Failover.open(
        hosts, host -> start(command(cluster, host, flags, canAsk, options), "", "you on " + host));
  }

  private static List<String> command(
      SlurmClusterSpec cluster,
      String host,
      LoginFlags flags,
      boolean canAsk,
      List<String> options) {
    List<String> words = flags.ssh.ssh();
    words.addAll(options);
    words.addAll(NO_EXTRAS);
    for (String option :
        List.of(
            "NumberOfPasswordPrompts=1",
            "ConnectTimeout=20",
            "ServerAliveInterval=15",
            "BatchMode=" + (canAsk ? "no" : "yes"),
            "StrictHostKeyChecking=" + (canAsk ? "ask" : "yes"))) {
      words.addAll(List.of("-o", option));
    }
    Optional.ofNullable(cluster.ssh().hostKeyAlias())
        .ifPresent(alias -> words.addAll(List.of("-o", "HostKeyAlias=" + alias)));
    Optional.ofNullable(flags.ssh.identity)
        .ifPresent(key -> words.addAll(List.of("-i", key.toString())));
    Optional.ofNullable(flags.user).ifPresent(user -> words.addAll(List.of("-l", user)));
    SlurmClusterSpec.JumpHost gate = cluster.ssh().jumpHost();
    if (gate != null) {
      words.addAll(
          List.of(
              "-J",
              (flags.user == null ? "" : flags.user + "@")
                  + "["
                  + gate.host()
                  + "]:"
                  + gate.portOrDefault()));
    }
    words.addAll(List.of("-p", Integer.toString(cluster.ssh().portOrDefault())));
    words.addAll(List.of("--", host, FramedShell.COMMAND));
    return words;
  }

  private static Logins.Line start(List<String> command, String setup, String account)
      throws LoginException, InterruptedException {
    Process ssh = OpenSsh.start(command);
    FramedShell framed = new FramedShell(ssh.getInputStream(), ssh.getOutputStream());
    try {
      framed.start(setup);
    } catch (IOException e) {
      ssh.waitFor(5, TimeUnit.SECONDS);
      String said = lastWords(ssh);
      ssh.destroy();
      throw new LoginException(
          said.contains("Permission denied") || said.contains("authentication failures")
              ? Kind.KEY_REJECTED
              : said.contains("verification failed")
                  ? Kind.HOST_KEY_UNKNOWN
                  : Kind.HOST_UNREACHABLE,
          "Your own ssh could not log in (%s). Make plain ssh to that host work, or pass --ssh-user or --identity."
              .formatted(said),
          e);
    }
    return new Logins.Line(
        commands -> {
          try {
            return framed.exchange(commands, () -> {});
          } catch (IOException e) {
            throw ShellException.outcomeUnknown(Problem.why(e), e);
          }
        },
        ssh::destroy,
        account,
        (script, pty) -> {
          ssh.destroy();
          return startScript(command, script, setup, pty != null);
        },
        framed::stream);
  }

  private static Process startScript(
      List<String> shell, StreamedScript script, String setup, boolean onTerminal)
      throws IOException {
    List<String> words = new ArrayList<>(shell.subList(0, shell.size() - 1));
    if (!onTerminal) {
      words.add(script.commandLine(setup));
      return OpenSsh.start(words);
    }
    words.set(words.indexOf("-T"), "-qtt");
    words.add(new StreamedScript(script.text(), "").commandLine(setup));
    return new ProcessBuilder(words).inheritIO().start();
  }

  private static String lastWords(Process ssh) {
    try {
      InputStream errors = ssh.getErrorStream();
      return Printable.lastWords(
          new String(errors.readNBytes(Math.min(ERROR_BYTES, errors.available())), UTF_8), 200);
    } catch (IOException closed) {
      return "it gave no reason";
    }
  }
}
