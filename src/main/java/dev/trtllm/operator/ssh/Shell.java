package dev.trtllm.operator.ssh;

import java.util.List;

/** A long-lived bash on the login node. */
public interface Shell {
  /**
   * Runs the commands in order, in one round trip unless they are large, and gives a reply for
   * each.
   */
  List<Reply> run(List<Command> commands) throws ShellException;

  default Reply run(Command command) throws ShellException {
    return run(List.of(command)).get(0);
  }
}
