package dev.trtllm.operator.controller;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.LoginStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.kube.LoginAnswers;
import dev.trtllm.operator.site.LoginRequest;
import dev.trtllm.operator.site.SiteProblem;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One login with a person. The site's thread waits in it for answers, and the reconciler carries
 * those in and the prompts out.
 */
final class ClusterLogin implements LoginRequest {
  /** The plugin confirms by itself, with no person to wait for. */
  private static final Duration CONFIRMATION = Duration.ofSeconds(20);

  private static final int MAX_NOTICES = 50;

  private final String id;
  private final int waitingRuns;
  private final InstantSource clock;
  private final Runnable onChange;
  private final List<String> notices = new ArrayList<>();
  private Phase phase = Phase.PENDING;
  private LoginAnswers.@Nullable Lock lock;
  private Instant answerDue;
  private @Nullable String answer;
  private @Nullable String failure;
  private Runnable abort = () -> {};

  /**
   * Begins with a prompt of our own. A request that was left behind or restored from a backup
   * cannot answer that, and so causes no push.
   */
  ClusterLogin(String id, int waitingRuns, InstantSource clock, Runnable onChange) {
    this.id = id;
    this.waitingRuns = waitingRuns;
    this.clock = clock;
    this.onChange = onChange;
    this.lock = new LoginAnswers.Lock("", "", false);
    this.answerDue = clock.instant().plus(CONFIRMATION);
  }

  synchronized LoginStatus status() {
    return new LoginStatus(
        id, phase, notices, lock == null ? null : lock.prompt(), failure, waitingRuns);
  }

  /** Acts on what the plugin's Secret now holds. {@code start} begins the login at the site. */
  synchronized void advance(Map<String, String> secret, Consumer<LoginRequest> start) {
    if (!id.equals(secret.get(LoginAnswers.ID))) {
      cancel("The login was cancelled.");
    } else if (lock != null && clock.instant().isAfter(answerDue)) {
      cancel(
          phase == Phase.PENDING
              ? "Whoever asked for the login is no longer there."
              : "No answer came within %d seconds, so none was sent to the site."
                  .formatted(PATIENCE.toSeconds()));
    } else if (lock != null) {
      lock.open(secret.getOrDefault(LoginAnswers.ANSWER, ""))
          .ifPresent(text -> accept(text, start));
    }
  }

  synchronized void cancel(String why) {
    if (!phase.isFinal()) {
      abort.run();
      end(why);
    }
  }

  @Override
  public String ask(Prompt prompt) throws Unanswered {
    synchronized (this) {
      if (!phase.isFinal()) {
        lock = new LoginAnswers.Lock(prompt.host(), prompt.text(), prompt.echo());
        answerDue = clock.instant().plus(PATIENCE);
      }
    }
    onChange.run();
    return awaitAnswer();
  }

  @Override
  public void show(String text) {
    synchronized (this) {
      if (notices.size() < MAX_NOTICES) {
        notices.add(text);
      }
    }
    onChange.run();
  }

  @Override
  public synchronized void onCancel(Runnable action) {
    abort = action;
    if (phase.isFinal()) {
      action.run();
    }
  }

  @Override
  public void finished(@Nullable SiteProblem problem) {
    synchronized (this) {
      if (!phase.isFinal()) {
        end(problem == null ? null : problem.message());
      }
    }
    onChange.run();
  }

  private void accept(String text, Consumer<LoginRequest> start) {
    lock = null;
    if (phase == Phase.PENDING) {
      phase = Phase.RUNNING;
      start.accept(this);
    } else {
      answer = text;
      notifyAll();
    }
  }

  private synchronized String awaitAnswer() throws Unanswered {
    try {
      while (answer == null && !phase.isFinal()) {
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    String text = answer;
    answer = null;
    if (text == null) {
      throw new Unanswered(requireNonNullElse(failure, "The login was cut short."));
    }
    return text;
  }

  private void end(@Nullable String why) {
    phase = why == null ? Phase.SUCCEEDED : Phase.FAILED;
    failure = why;
    lock = null;
    answer = null;
    abort = () -> {};
    notifyAll();
  }
}
