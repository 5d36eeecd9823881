package dev.trtllm.operator.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** Our side of the conversation with {@code serve.sh}, over any pair of streams. */
public final class FramedShell {
  /** All that the account's own shell sees. It means the same to bash, tcsh, zsh and fish. */
  public static final String COMMAND = "exec bash --norc -s";

  private static final Script ENTER = Script.load(FramedShell.class, "enter.sh");
  private static final Script LOGIN = Script.load(FramedShell.class, "login.sh");
  private static final String SERVE =
      Script.load(FramedShell.class, "serve.sh")
          .bind()
          .include(Script.load(FramedShell.class, "background.sh"))
          .text();

  /**
   * Characters sent before any reply is read. Beyond sshd's window of 2 MiB, each side could wait
   * for the other to read.
   */
  private static final int SENT_AHEAD = 256 << 10;

  private final OutputStream out;
  private final String mark = "~" + UUID.randomUUID();
  private final Frames frames;
  private final Map<Script, String> defined = new HashMap<>();

  public FramedShell(InputStream in, OutputStream out) {
    this.out = out;
    this.frames = new Frames(in, mark);
  }

  /** Loads the profile and runs {@code setup}. Whatever they print goes to the error stream. */
  public void start(String setup) throws IOException {
    String login = LOGIN.bind().set("trtllm_setup", setup).set("trtllm_serve", SERVE).text();
    send(ENTER.text() + login + '\0' + mark + '\0');
    frames.next();
  }

  /** What the other side printed before it failed. */
  String unfinished() {
    return frames.unfinished();
  }

  public List<Reply> exchange(List<Command> commands, Runnable onReply) throws IOException {
    List<Reply> replies = new ArrayList<>();
    while (replies.size() < commands.size()) {
      StringBuilder requests = new StringBuilder();
      int sent = replies.size();
      if (sent == 0 && commands.stream().anyMatch(command -> command.background() != null)) {
        append(requests, "define", List.of("trtllm_late=0"));
      }
      while (sent < commands.size() && requests.length() < SENT_AHEAD) {
        append(requests, commands.get(sent++));
      }
      send(requests.toString());
      while (replies.size() < sent) {
        replies.add(nextReply());
        onReply.run();
      }
    }
    return replies;
  }

  /**
   * The output of one more command, as it comes. The command must end by killing the shell, so that
   * nothing follows it.
   */
  public InputStream stream(Command last) throws IOException {
    StringBuilder request = new StringBuilder();
    append(request, last);
    send(request.toString());
    frames.next();
    return frames.rest();
  }

  private Reply nextReply() throws IOException {
    // Whatever the login shell left running has printed since the last reply.
    frames.next();
    byte[] stdout = frames.next();
    String[] ending = new String(frames.next(), UTF_8).split(" ", 2);
    if (ending.length != 2 || !ending[0].matches("\\d{1,3}")) {
      throw new IOException("a reply was garbled by another program's output");
    }
    return new Reply(Integer.parseInt(ending[0]), stdout, ending[1]);
  }

  private void append(StringBuilder requests, Command command) {
    String function = defined.get(command.script());
    if (function == null) {
      function = "trtllm_" + defined.size();
      defined.put(command.script(), function);
      append(requests, "define", List.of(function + "() {\n" + command.script().text() + "\n}"));
    }
    Background background = command.background();
    if (background == null) {
      append(requests, function, command.arguments());
      return;
    }
    String id = Long.toString(background.id());
    switch (background.action()) {
      case START, START_AND_WAIT -> {
        String wait = background.action() == Background.Action.START ? "0" : "0.25";
        append(
            requests,
            "trtllm_start",
            Stream.concat(Stream.of(id, wait, function), command.arguments().stream()).toList());
      }
      case POLL -> append(requests, "trtllm_poll", List.of(id));
      case KILL -> append(requests, "trtllm_kill", List.of(id));
    }
  }

  private static void append(StringBuilder requests, String name, List<String> arguments) {
    List<String> words = Stream.concat(Stream.of(name), arguments.stream()).toList();
    words.forEach(word -> requests.append(word.getBytes(UTF_8).length).append(' '));
    requests.append('\0');
    words.forEach(requests::append);
  }

  private void send(String text) throws IOException {
    out.write(text.getBytes(UTF_8));
    out.flush();
  }
}
