package dev.trtllm.operator.remote;

import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.ssh.Shell;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Runs commands that may be slow or hang, for callers that can wait. Any number of threads share
 * one shell, and none of them holds it for more than a moment.
 */
final class BackgroundShell {
  private final BackgroundReads reads;
  private final ReentrantLock turn = new ReentrantLock(true);

  BackgroundShell(Shell shell, Duration patience) {
    this.reads = new BackgroundReads(shell, patience.multipliedBy(2), InstantSource.system());
  }

  /** The command may run more than once. {@code path} is what it touches. */
  Reply run(Command command, String path) throws IOException, InterruptedException {
    List<BackgroundReads.Request> request =
        List.of(new BackgroundReads.Request(command, List.of(path)));
    while (true) {
      Answer<Reply> answer;
      turn.lockInterruptibly();
      try {
        answer = reads.run(request).get(0);
      } finally {
        turn.unlock();
      }
      if (answer.value() != null) {
        return answer.value();
      }
      if (answer.problem() != null) {
        throw new WorkDirException(answer.problem());
      }
      Thread.sleep(Answer.ASK_AGAIN.toMillis());
    }
  }
}
