package dev.trtllm.operator.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import dev.trtllm.operator.e2e.Workspace;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** Someone who types commands. They run in this process, with a home directory of their own. */
record Caller(
    String namespace,
    Path home,
    Set<Terminal.Channel> terminals,
    Map<String, String> variables,
    String input,
    List<String> flags) {

  /** A command that has ended. */
  record Result(int exit, String out, String err) {
    Result succeeded() {
      return exited(Exit.OK);
    }

    Result exited(Exit expected) {
      assertThat(exit).as(this::toString).isEqualTo(expected.code());
      return this;
    }

    /** The one line of a refusal. */
    String refusal(Exit expected) {
      List<String> errors =
          exited(expected).err().lines().dropWhile(line -> !line.startsWith("error: ")).toList();
      assertThat(errors).as(this::toString).hasSize(1);
      return errors.get(0);
    }

    String name() {
      return succeeded().out().strip().replaceFirst(".*/", "");
    }
  }

  /** A command that may still be running. */
  record Started(
      Thread thread, FutureTask<Integer> exit, ByteArrayOutputStream out, ByteArrayOutputStream err)
      implements AutoCloseable {
    void awaitOut(String text) {
      await(out, text);
    }

    void awaitErr(String text) {
      await(err, text);
    }

    Result result() {
      try {
        return new Result(exit.get(3, TimeUnit.MINUTES), out.toString(UTF_8), err.toString(UTF_8));
      } catch (InterruptedException | ExecutionException | TimeoutException e) {
        throw new AssertionError("the command did not end: " + out + err, e);
      }
    }

    private void await(ByteArrayOutputStream stream, String text) {
      Sandbox.eventually(text).until(() -> exit.isDone() || stream.toString(UTF_8).contains(text));
      assertThat(stream.toString(UTF_8)).as(err::toString).contains(text);
    }

    @Override
    public void close() {
      thread.interrupt();
    }
  }

  /** Known to the API server, but with only the rights that a test grants. */
  static final String READER = "reader";

  static Caller in(Tenant tenant) {
    Path home = Workspace.empty().root();
    return new Caller(
        tenant.namespace(), home, Set.of(), Map.of("HOME", home.toString()), "", List.of());
  }

  Caller onTerminal(String typed) {
    return new Caller(
        namespace,
        home,
        Set.of(Terminal.Channel.values()),
        Map.of("HOME", home.toString(), "LANG", "C.UTF-8", "COLUMNS", "80", "LINES", "24"),
        typed,
        flags);
  }

  Caller piping(String text) {
    return new Caller(namespace, home, terminals, variables, text, flags);
  }

  /** With a kubeconfig whose account may read the operator's resources and nothing else. */
  Caller asReader() {
    return withRole(
        "create role %1$s --verb=get,list,watch --resource=trtllmbuilds,slurmjobs,slurmclusters",
        "create rolebinding %1$s --role=%1$s --serviceaccount=%2$s:%1$s");
  }

  /** The same with Kubernetes' own view role, to which a release of the chart must have added. */
  Caller asViewer() {
    return withRole("create rolebinding %1$s --clusterrole=view --serviceaccount=%2$s:%1$s");
  }

  private Caller withRole(String... commands) {
    Tenant tenant = new Tenant(namespace);
    String account = Sandbox.unique(READER);
    for (String command :
        Stream.concat(Stream.of("create serviceaccount %1$s"), Stream.of(commands)).toList()) {
      Program created = tenant.kubectl(command.formatted(account, namespace).split(" "));
      assertThat(created.status()).as(created.output()).isZero();
    }
    String file =
        Sandbox.write(
                home.resolve("kubeconfig"),
                Program.output("kubectl", "config", "view", "--flatten"))
            .toString();
    Program.output(
        "kubectl",
        "--kubeconfig",
        file,
        "config",
        "set-credentials",
        READER,
        "--token",
        tenant.kubectl("create", "token", account).output().strip());
    Program.output(
        "kubectl",
        "--kubeconfig",
        file,
        "config",
        "set-context",
        READER,
        "--user",
        READER,
        "--cluster",
        Program.output("kubectl", "config", "view", "-o", "jsonpath={.clusters[0].name}"));
    Sandbox.eventually("the role takes effect")
        .until(
            () ->
                Program.run(
                            "kubectl",
                            "--kubeconfig",
                            file,
                            "--context",
                            READER,
                            "-n",
                            namespace,
                            "get",
                            "slurmjobs")
                        .status()
                    == 0);
    return new Caller(
        namespace,
        home,
        terminals,
        variables,
        input,
        List.of("--kubeconfig", file, "--context", READER));
  }

  /**
   * An SSH configuration in which every host is the sandbox. It names every file that ssh would
   * read.
   */
  String sshConfig(String first, Path key, Path knownHosts) {
    return Sandbox.write(
            home.resolve(Sandbox.unique("ssh_config")),
            first
                + """

                Host *
                  HostName 127.0.0.1
                  Port %s
                  User %s
                  IdentityFile %s
                  IdentityAgent none
                  UpdateHostKeys no
                  UserKnownHostsFile %s
                  GlobalKnownHostsFile /dev/null
                """
                    .formatted(Sandbox.variable("SANDBOX_SSH_PORT"), Sandbox.USER, key, knownHosts))
        .toString();
  }

  String script(String name, String body) {
    return Sandbox.write(home.resolve(name), "#!/bin/bash\n" + body + "\n").toString();
  }

  Result run(String... args) {
    try (Started started = start(args)) {
      return started.result();
    }
  }

  Started start(String... args) {
    return start(new ByteArrayInputStream(input.getBytes(UTF_8)), args);
  }

  Started start(InputStream in, String... args) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    Terminal terminal =
        new Terminal(
            in,
            new PrintStream(out, true, UTF_8),
            new PrintStream(err, true, UTF_8),
            terminals,
            variables);
    List<String> words =
        Stream.of(List.of(args[0], "-n", namespace), flags, List.of(args).subList(1, args.length))
            .flatMap(List::stream)
            .toList();
    FutureTask<Integer> exit = new FutureTask<>(() -> Plugin.run(terminal, words));
    Thread thread = new Thread(exit, "kubectl trtllm " + args[0]);
    thread.setDaemon(true);
    thread.start();
    return new Started(thread, exit, out, err);
  }
}
