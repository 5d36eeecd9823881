package dev.trtllm.operator.ssh;

import dev.trtllm.operator.text.Script;
import java.util.List;

/** A script and its arguments. No shell parses the arguments, and no process list shows them. */
public record Command(Script script, List<String> arguments) {
  public Command {
    if (arguments.stream().anyMatch(argument -> argument.indexOf(0) >= 0)) {
      throw new IllegalArgumentException("a shell cannot hold a NUL character");
    }
  }

  public Command(Script script, String... arguments) {
    this(script, List.of(arguments));
  }

  /** Arguments can be secrets. */
  @Override
  public String toString() {
    return "Command[" + arguments.size() + " arguments]";
  }
}
