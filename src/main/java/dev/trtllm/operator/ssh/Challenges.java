package dev.trtllm.operator.ssh;

import dev.trtllm.operator.text.Printable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import net.schmizz.sshj.userauth.method.ChallengeResponseProvider;
import net.schmizz.sshj.userauth.password.Resource;
import org.jspecify.annotations.Nullable;

/** Carries one host's prompts to a person, and keeps what it said after their last answer. */
final class Challenges implements ChallengeResponseProvider {
  private static final int MAX_TEXT_BYTES = 4096;

  /** Shorter answers are choices from a menu, and hiding those would garble the next menu. */
  private static final int SHORTEST_SECRET = 4;

  private final Login login;
  private final Prompter prompter;
  private final Supplier<String> banner;
  private final List<String> answers = new CopyOnWriteArrayList<>();
  private volatile String shownBanner = "";
  private volatile String lastWords = "";
  private volatile @Nullable String unanswered;

  Challenges(Login login, Prompter prompter, Supplier<String> banner) {
    this.login = login;
    this.prompter = prompter;
    this.banner = banner;
  }

  @Override
  @SuppressWarnings("rawtypes")
  public void init(Resource resource, String name, String instruction) {
    showBanner();
    show(name);
    show(instruction);
  }

  /** sshj's reading thread calls this, and ends the connection if it throws. */
  @Override
  public char[] getResponse(String prompt, boolean echo) {
    try {
      return ask(prompt, echo);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public List<String> getSubmethods() {
    return List.of();
  }

  @Override
  public boolean shouldRetry() {
    return false;
  }

  char[] ask(String prompt, boolean echo) throws IOException {
    try {
      String answer = prompter.ask(new Prompter.Prompt(login.toString(), plain(prompt), echo));
      answers.add(answer);
      lastWords = "";
      return answer.toCharArray();
    } catch (Prompter.Unanswered e) {
      unanswered = e.getMessage();
      throw new IOException(e);
    }
  }

  /** PAM's reason for turning an account away arrives as a banner. */
  void showBanner() {
    String text = banner.get();
    if (!text.equals(shownBanner)) {
      shownBanner = text;
      show(text);
    }
  }

  int answered() {
    return answers.size();
  }

  /** Why the person gave no answer, if that is what ended the login. */
  @Nullable String unanswered() {
    return unanswered;
  }

  String lastWords() {
    return Printable.lastWords(lastWords, 300);
  }

  /** A site may quote an answer back. */
  String plain(String text) {
    String hidden = text;
    for (String answer : answers) {
      if (answer.strip().length() >= SHORTEST_SECRET) {
        hidden = hidden.replace(answer.strip(), "***");
      }
    }
    return Printable.clip(Printable.of(hidden), MAX_TEXT_BYTES);
  }

  private void show(String text) {
    String plain = plain(text).strip();
    if (!plain.isEmpty()) {
      lastWords = plain;
      prompter.show(plain);
    }
  }
}
