package dev.trtllm.operator.remote;

import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.FramedShell;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.ShellException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** A real bash on this machine, as a login node's shell. */
public final class LocalBash implements Shell, Closeable {
  private final Process bash;
  private final FramedShell framed;

  public LocalBash(Path home) throws IOException {
    ProcessBuilder builder = new ProcessBuilder("/bin/sh", "-c", FramedShell.COMMAND);
    builder.environment().put("HOME", home.toString());
    bash = builder.redirectError(ProcessBuilder.Redirect.DISCARD).start();
    framed = new FramedShell(bash.getInputStream(), bash.getOutputStream());
    framed.start("");
  }

  @Override
  public List<Reply> run(List<Command> commands) throws ShellException {
    try {
      return framed.exchange(commands, () -> {});
    } catch (IOException e) {
      throw ShellException.outcomeUnknown("bash ended", e);
    }
  }

  public boolean isAlive() {
    return bash.isAlive();
  }

  @Override
  public void close() throws IOException {
    bash.getOutputStream().close();
  }
}
