package dev.trtllm.operator.ssh;

import java.time.Duration;

/** The person who answers a site's prompts. The site's text arrives here as plain text. */
public interface Prompter {
  /** The longest wait for one answer. sshd's own default for a whole login is the same. */
  Duration PATIENCE = Duration.ofMinutes(2);

  /** No answer will come. The site is sent none, as even an empty one would count as wrong. */
  final class Unanswered extends Exception {
    public Unanswered(String message) {
      super(message);
    }
  }

  /**
   * One question.
   *
   * @param host who asks, as {@code user@host}
   * @param echo whether the answer may be seen as it is typed
   */
  record Prompt(String host, String text, boolean echo) {}

  String ask(Prompt prompt) throws Unanswered;

  /** Words of the site's that need no answer. */
  void show(String text);

  /** Is given a way to end the login from another thread, such as while it waits for a push. */
  default void onCancel(Runnable abort) {}
}
