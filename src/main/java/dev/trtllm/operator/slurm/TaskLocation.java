package dev.trtllm.operator.slurm;

import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.text.Script;
import java.util.Map;

/** Asks for the values of {@code %j} and {@code %N} in the log names of one task of an array. */
public final class TaskLocation {
  private static final Script LOCATE = Script.load(TaskLocation.class, "locate-task.sh");

  private TaskLocation() {}

  /** The task is written as JOB_INDEX. */
  public static Command command(String task) {
    return new Command(LOCATE, task);
  }

  /** Empty until the task has started. */
  public static Map<Character, String> patterns(Reply reply) {
    String[] words = reply.stdout().strip().split("\\|", 2);
    return words.length < 2
        ? Map.of()
        : Map.of('j', words[0], 'J', words[0], 'N', HostList.first(words[1]));
  }
}
