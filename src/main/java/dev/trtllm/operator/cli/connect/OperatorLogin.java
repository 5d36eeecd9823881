package dev.trtllm.operator.cli.connect;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.LoginStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.core.TerminalPrompter;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.kube.LoginAnswers;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.Prompter;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;

/**
 * Has the operator log in, and carries the site's prompts and the caller's answers between them.
 */
record OperatorLogin(KubeApi kube, Terminal terminal, String name, Duration patience) {
  /** Longer than the operator itself waits for a site. */
  private static final Duration SITE_PATIENCE = Duration.ofMinutes(12);

  private static final long POLL_MILLIS = 200;

  /**
   * A cluster that is Ready.
   *
   * @param asked whether the site asked anything, which it does not if the operator was logged in
   */
  record Result(SlurmCluster cluster, boolean asked, int waitingRuns) {}

  static Optional<LoginStatus> statusOf(SlurmCluster cluster, String id) {
    return Optional.ofNullable(cluster.getStatus())
        .map(SlurmClusterStatus::login)
        .filter(login -> login.id().equals(id));
  }

  static boolean isNeeded(Condition ready) {
    return ready.reason().equals(LoginException.Kind.SECOND_FACTOR_REQUIRED.reason());
  }

  Result run() throws InterruptedException {
    String id = UUID.randomUUID().toString();
    Result result;
    try (AnswerSecret secret = AnswerSecret.create(kube, kube.cluster(name), id)) {
      ObjectNode patch = JsonNodeFactory.instance.objectNode();
      patch.putObject("metadata").putObject("annotations").put(SlurmCluster.LOGIN_REQUEST, id);
      kube.untyped("SlurmCluster", name)
          .patch(PatchContext.of(PatchType.JSON_MERGE), patch.toString());
      result = converse(id, secret);
    }
    SlurmCluster cluster =
        new ClusterReadiness(patience)
            .await(
                () -> kube.cluster(name),
                seen ->
                    ClusterReadiness.verdictOn(seen).filter(ready -> !isNeeded(ready)).isPresent());
    Condition ready = ClusterReadiness.verdictOn(cluster).orElseThrow(this::unanswered);
    if (!ready.holds()) {
      throw new Problem(
          Exit.FAILED,
          "The login worked, but SlurmCluster %s is not ready (%s): %s"
              .formatted(name, ready.reason(), ready.message()));
    }
    return new Result(cluster, result.asked(), result.waitingRuns());
  }

  private Result converse(String id, AnswerSecret secret) throws InterruptedException {
    Prompter person = new TerminalPrompter(terminal);
    LoginStatus last = null;
    boolean asked = false;
    Instant deadline = Instant.now().plus(patience);
    while (true) {
      SlurmCluster cluster = kube.cluster(name);
      LoginStatus login = statusOf(cluster, id).orElse(null);
      if (login == null && last != null) {
        throw new Problem(
            Exit.FAILED,
            "This login was not completed in time, and someone else has started another.");
      }
      if (login != null && !login.equals(last)) {
        login.notices().stream()
            .skip(last == null ? 0 : last.notices().size())
            .forEach(person::show);
        if (login.phase() == Phase.SUCCEEDED) {
          return new Result(
              cluster,
              asked || !login.notices().isEmpty(),
              requireNonNullElse(login.waitingRuns(), 0));
        }
        if (login.phase().isFinal()) {
          throw new Problem(
              Exit.DENIED,
              "%s To start again, run `kubectl trtllm login%s`."
                  .formatted(login.message(), TextFormat.clusterFlag(name)));
        }
        LoginStatus.Prompt prompt = login.prompt();
        if (prompt != null && (last == null || !prompt.equals(last.prompt()))) {
          boolean ofSite = login.phase() == Phase.RUNNING;
          asked |= ofSite;
          secret.send(LoginAnswers.seal(prompt, ofSite ? answer(person, prompt) : ""));
        }
        last = login;
        deadline = Instant.now().plus(prompt == null ? SITE_PATIENCE : patience);
      }
      if (Instant.now().isAfter(deadline)) {
        throw unanswered();
      }
      Thread.sleep(POLL_MILLIS);
    }
  }

  private static String answer(Prompter person, LoginStatus.Prompt prompt) {
    try {
      return person.ask(new Prompter.Prompt(prompt.host(), prompt.text(), prompt.echo()));
    } catch (Prompter.Unanswered e) {
      throw Problem.usage(requireNonNull(e.getMessage()));
    }
  }

  private Problem unanswered() {
    return new Problem(
        Exit.FAILED,
        "The operator has not answered in %d s. Run `kubectl trtllm doctor%s`, and after an upgrade apply the new CRDs."
            .formatted(patience.toSeconds(), TextFormat.clusterFlag(name)));
  }
}
