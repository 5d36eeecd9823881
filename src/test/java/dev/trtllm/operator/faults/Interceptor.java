package dev.trtllm.operator.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.text.Script;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Wrappers around the login node's commands, which let a test delay, fail or rewrite a call. */
final class Interceptor implements AutoCloseable {
  private static final List<String> COMMANDS =
      List.of("sbatch", "squeue", "sacct", "scontrol", "scancel", "mkdir", "mv", "ln", "rm");

  private final Path home = Sandbox.SHARED.resolve("tests").resolve(Sandbox.unique("intercept"));
  private final List<Rule> rules = new CopyOnWriteArrayList<>();

  /** Shell that runs before a command, with the functions of {@code intercept.sh}. */
  record Rule(Path file) implements AutoCloseable {
    int hits() {
      return Sandbox.read(Path.of(file + ".hits")).length();
    }

    void awaitHits(int count) {
      Sandbox.eventually(count + " calls reach " + file).until(() -> hits() >= count);
    }

    /** Opens the gate for a call that was put off, and gives what it printed. */
    String finishLateCall() {
      close();
      Path output = Path.of(file + ".late");
      Sandbox.eventually("the late call of " + file).until(() -> Files.exists(output));
      return Sandbox.read(output).strip();
    }

    /** Ends the rule, and lets go whatever waits at its gate. */
    @Override
    public void close() {
      file.toFile().delete();
      Sandbox.write(Path.of(file + ".open"), "");
    }
  }

  Interceptor() {
    String script = "#!/bin/bash\n" + Script.load(Interceptor.class, "intercept.sh").text();
    for (String command : COMMANDS) {
      Sandbox.write(home.resolve("bin").resolve(command), script).toFile().setExecutable(true);
      Sandbox.write(home.resolve("calls").resolve(command), "");
    }
  }

  /** A SlurmCluster's setup that puts the wrappers in place. */
  String setup() {
    return "PATH=" + home + "/bin:$PATH";
  }

  /** Acts on the first call whose arguments contain {@code about}. */
  Rule once(String command, String about, String action) {
    return add(command, "about " + Script.quote(about) + " && unspent", "hit; " + action);
  }

  /** As {@link #once}, but the call counts only when the real command has run. */
  Rule onceAfter(String command, String about, String action) {
    return add(
        command,
        "about " + Script.quote(about) + " && unspent && answer=$(real)",
        "hit; " + action);
  }

  Rule always(String command, String about, String action) {
    return add(command, "about " + Script.quote(about), "hit; " + action);
  }

  /** The arguments of each call so far. */
  List<String> calls(String command) {
    return Sandbox.read(home.resolve("calls").resolve(command)).lines().toList();
  }

  @Override
  public void close() {
    rules.forEach(Rule::close);
  }

  private Rule add(String command, String condition, String action) {
    Path file = home.resolve("rules").resolve(command).resolve(Sandbox.unique("r") + ".rule");
    Path draft =
        Sandbox.write(Path.of(file + ".draft"), "if " + condition + "; then\n" + action + "\nfi\n");
    assertThat(draft.toFile().renameTo(file.toFile())).isTrue();
    Rule rule = new Rule(file);
    rules.add(rule);
    return rule;
  }
}
