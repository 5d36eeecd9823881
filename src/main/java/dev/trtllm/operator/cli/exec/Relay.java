package dev.trtllm.operator.cli.exec;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.ssh.RemoteProcess;
import dev.trtllm.operator.ssh.StreamedScript;
import dev.trtllm.operator.text.Printable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Joins the caller's streams to those of a script on the cluster, until that ends. */
record Relay(Terminal terminal, Process process, String mark) {

  /** What a shell gives a program whose reader has gone. */
  private static final int BROKEN_PIPE = 141;

  /** Gives the script's exit code. */
  @SuppressWarnings("FutureReturnValueIgnored") // Sending fails only once the script has ended.
  int run(boolean withInput, boolean onTerminal) throws IOException, InterruptedException {
    if (onTerminal && !(process instanceof RemoteProcess)) {
      return process.waitFor();
    }
    FutureTask<String> errors =
        inBackground(
            () -> copyAfter(onTerminal ? "" : mark, process.getErrorStream(), terminal.err()));
    String noise = StreamedScript.skipTo(mark, process.getInputStream());
    if (noise != null) {
      throw new Problem(
          Exit.UNREACHABLE,
          "The login node did not start the command (%s). `kubectl trtllm doctor` may say why."
              .formatted(Printable.lastWords(noise + resultOf(errors), 300)));
    }
    try (RawMode raw = onTerminal ? RawMode.enter(terminal) : null) {
      inBackground(() -> send(withInput));
      if (onTerminal && process instanceof RemoteProcess remote) {
        inBackground(() -> followSize(remote));
      }
      FutureTask<String> output =
          inBackground(() -> copyAfter("", process.getInputStream(), terminal.out()));
      resultOf(output);
      if (terminal.out().checkError()) {
        return BROKEN_PIPE;
      }
      resultOf(errors);
      return process.waitFor();
    }
  }

  private String send(boolean withInput) throws IOException {
    try (OutputStream remote = process.getOutputStream()) {
      byte[] buffer = new byte[32 << 10];
      for (int count = withInput ? terminal.in().read(buffer) : -1;
          count >= 0;
          count = terminal.in().read(buffer)) {
        remote.write(buffer, 0, count);
        remote.flush();
      }
    }
    return "";
  }

  /** Java has no way to hear of a window's new size. */
  private String followSize(RemoteProcess remote) throws IOException, InterruptedException {
    Terminal.Size last = terminal.size(Terminal.Channel.IN);
    while (remote.isAlive()) {
      Thread.sleep(500);
      Terminal.Size size = terminal.size(Terminal.Channel.IN);
      if (!size.equals(last)) {
        remote.resize(size.rows(), size.columns());
        last = size;
      }
    }
    return "";
  }

  /** Gives what came instead of the mark, if that never did. */
  private static String copyAfter(String mark, InputStream from, PrintStream to)
      throws IOException {
    String noise = StreamedScript.skipTo(mark, from);
    byte[] buffer = new byte[32 << 10];
    // checkError also flushes.
    for (int count = 0;
        noise == null && count >= 0;
        count = to.checkError() ? -1 : from.read(buffer)) {
      to.write(buffer, 0, count);
    }
    return requireNonNullElse(noise, "");
  }

  private static FutureTask<String> inBackground(Callable<String> work) {
    FutureTask<String> task = new FutureTask<>(work);
    Thread thread = new Thread(task, "exec");
    thread.setDaemon(true);
    thread.start();
    return task;
  }

  private static String resultOf(FutureTask<String> task) throws InterruptedException {
    try {
      return task.get();
    } catch (ExecutionException lost) {
      throw new Problem(
          Exit.UNREACHABLE,
          "The SSH connection was lost before the command ended, so its outcome is unknown.");
    }
  }
}
