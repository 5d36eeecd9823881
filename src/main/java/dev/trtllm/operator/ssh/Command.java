package dev.trtllm.operator.ssh;

import dev.trtllm.operator.text.Script;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A script and its arguments. No shell parses the arguments, and no process list shows them. */
public record Command(Script script, List<String> arguments, @Nullable Background background) {
  public Command {
    if (arguments.stream().anyMatch(argument -> argument.indexOf(0) >= 0)) {
      throw new IllegalArgumentException("a shell cannot hold a NUL character");
    }
  }

  public Command(Script script, List<String> arguments) {
    this(script, arguments, null);
  }

  public Command(Script script, String... arguments) {
    this(script, List.of(arguments));
  }

  public Command in(Background how) {
    return new Command(script, arguments, how);
  }

  /** Arguments can be secrets. */
  @Override
  public String toString() {
    return "Command[" + arguments.size() + " arguments]";
  }
}
