package dev.trtllm.operator.ssh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.trtllm.operator.ssh.LoginException.Kind;
import dev.trtllm.operator.ssh.StandInFactor.Round;
import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.sshd.server.forward.AcceptAllForwardingFilter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Exchanges between a site and a person, and what becomes of the connection that they make. */
@Timeout(value = 3, unit = TimeUnit.MINUTES)
class SecondFactorTest {
  private static final Duration PATIENT = Duration.ofMinutes(1);
  private static final String KEY_THEN_PROMPTS = "publickey,keyboard-interactive";
  private static final String DUO =
      "Duo two-factor login for alice\n\n 1. Duo Push\n\nPasscode or option (1-1): ";

  @TempDir Path home;
  private InProcessServer site;
  private Connection connection;

  private static class Person implements Prompter {
    final List<String> saw = new CopyOnWriteArrayList<>();
    final List<String> askedBy = new CopyOnWriteArrayList<>();
    private final Deque<String> answers;

    Person(String... answers) {
      this.answers = new ArrayDeque<>(List.of(answers));
    }

    @Override
    public String ask(Prompt prompt) throws Unanswered {
      saw.add(prompt.text());
      askedBy.add(prompt.host());
      if (answers.isEmpty()) {
        throw new Unanswered("Nobody answered.");
      }
      return answers.remove();
    }

    @Override
    public void show(String text) {
      saw.add(text);
    }
  }

  @BeforeEach
  void start() throws IOException {
    site = new InProcessServer(home);
  }

  @AfterEach
  void stop() throws IOException {
    if (connection != null) {
      connection.close();
    }
    site.close();
  }

  static Stream<Arguments> exchanges() {
    List<Round> code = List.of(Round.asking("Code: "), Round.saying(""));
    return Stream.of(
        arguments(KEY_THEN_PROMPTS, code, List.of("123456"), List.of("Code: ")),
        arguments("keyboard-interactive,publickey", code, List.of("123456"), List.of("Code: ")),
        arguments("keyboard-interactive", code, List.of("123456"), List.of("Code: ")),
        arguments(
            KEY_THEN_PROMPTS,
            List.of(Round.asking(DUO), Round.saying("Success.")),
            List.of("1"),
            List.of(DUO, "Success.")),
        arguments(
            KEY_THEN_PROMPTS,
            List.of(Round.asking("Approve, then Enter")),
            List.of(""),
            List.of("Approve, then Enter")),
        arguments(
            KEY_THEN_PROMPTS,
            List.of(Round.saying("Pushed to your phone")),
            List.of(),
            List.of("Pushed to your phone")),
        arguments(
            KEY_THEN_PROMPTS,
            List.of(Round.asking("PIN: ", "Token: "), Round.asking("Again: ")),
            List.of("pä ss ", "b", "c"),
            List.of("PIN: ", "Token: ", "Again: ")),
        arguments(
            KEY_THEN_PROMPTS,
            List.of(new Round("\u001b]0;title\u0007\u001b[2JHi\u009b", List.of("\u001bPCode\r: "))),
            List.of("1"),
            List.of("Hi?", "?PCode?: ")));
  }

  @ParameterizedTest
  @MethodSource("exchanges")
  void anExchangeIsCarriedWholeAndAsText(
      String methods, List<Round> rounds, List<String> answers, List<String> seen)
      throws IOException {
    StandInFactor factor = new StandInFactor(site, methods, answers, rounds.toArray(Round[]::new));
    Person person = new Person(answers.toArray(String[]::new));

    logIn(site.login(), person);

    assertThat(person.saw).isEqualTo(seen);
    assertThat(factor.received).isEqualTo(answers);
    assertThat(connection.isInteractive()).isTrue();
    assertThat(run("printf in")).isEqualTo("in");
  }

  @Test
  void aSiteWithOnlyAPasswordNeedsNoKey() throws IOException {
    new StandInFactor(site, "password", List.of("hunter22"));
    Person person = new Person("hunter22");

    logIn(withoutKey(), person);

    assertThat(person.saw).containsExactly(site.login() + "'s password: ");
    assertThat(run("printf in")).isEqualTo("in");
  }

  @Test
  void aMissingKeyIsNamedWhereTheSiteWantsOne() {
    new StandInFactor(site, KEY_THEN_PROMPTS, List.of(), Round.asking("Code: "));

    assertThat(refusal(withoutKey(), new Person()).kind()).isEqualTo(Kind.KEY_MISSING);
  }

  @Test
  void withNobodyThereNoPromptIsStartedAndNothingCountsAsRejected() {
    StandInFactor factor =
        new StandInFactor(site, KEY_THEN_PROMPTS, List.of(), Round.saying("Pushed"));

    LoginException refusal =
        catchThrowableOfType(
            LoginException.class, () -> Connection.open(site.login(), null, "", PATIENT));

    assertThat(refusal.kind()).isEqualTo(Kind.SECOND_FACTOR_REQUIRED);
    assertThat(refusal.rejected()).isNull();
    assertThat(factor.started).hasValue(0);
  }

  @Test
  void aRejectedKeyAsksNobodyForACode() {
    StandInFactor factor =
        new StandInFactor(
            site, KEY_THEN_PROMPTS + " keyboard-interactive", List.of(), Round.asking("Code: "));
    site.server.setPublickeyAuthenticator((user, key, session) -> false);

    assertThat(refusal(site.login(), new Person("123456")).kind()).isEqualTo(Kind.KEY_REJECTED);
    assertThat(factor.started).hasValue(0);
  }

  @Test
  void aWrongAnswerIsToldInTheSitesWordsWithoutTheAnswerAndNotAttemptedAgain() {
    StandInFactor factor =
        new StandInFactor(
            site,
            KEY_THEN_PROMPTS + " publickey,password",
            List.of("123456"),
            Round.asking("Code: "),
            Round.saying("654321 is incorrect."));
    Person person = new Person("654321", "123456");

    LoginException refusal = refusal(site.login(), person);

    assertThat(refusal)
        .hasMessageContaining("did not accept the answer, and said \"*** is incorrect.\"");
    assertThat(refusal.rejected()).isEqualTo(site.login());
    assertThat(person.saw).containsExactly("Code: ", "*** is incorrect.");
    assertThat(factor.received).containsExactly("654321");
  }

  @Test
  void aPromptThatNobodyAnswersGetsNoAnswerAtAll() {
    StandInFactor factor =
        new StandInFactor(site, KEY_THEN_PROMPTS, List.of(""), Round.asking("Code: "));

    LoginException refusal = refusal(site.login(), new Person());

    assertThat(refusal).hasMessage("Nobody answered.");
    assertThat(refusal.rejected()).isNull();
    assertThat(factor.received).isEmpty();
  }

  @Test
  void anAnswerAfterTheSiteHasHungUpIsCalledLateAndGoesToNoOtherNode() {
    StandInFactor factor =
        new StandInFactor(site, KEY_THEN_PROMPTS, List.of("123456"), Round.asking("Code: "));
    Person slow =
        new Person("123456") {
          @Override
          public String ask(Prompt prompt) throws Unanswered {
            site.server.getActiveSessions().forEach(session -> session.close(true));
            await().atMost(PATIENT).until(() -> site.server.getActiveSessions().isEmpty());
            return super.ask(prompt);
          }
        };

    assertThatThrownBy(
            () ->
                Connection.authenticate(
                    new Route(List.of(site.login(), site.login()), null), "", PATIENT, slow))
        .hasMessageContaining("too late");
    assertThat(factor.started).hasValue(1);
  }

  @Test
  void aJumpHostAsksOnceHoweverManyNodesAreDown() throws IOException {
    new StandInFactor(site, KEY_THEN_PROMPTS, List.of("inner"), Round.asking("Code: "));
    try (InProcessServer gate = new InProcessServer(home);
        InProcessServer down = new InProcessServer(home)) {
      new StandInFactor(gate, KEY_THEN_PROMPTS, List.of("outer"), Round.asking("Code: "));
      gate.server.setForwardingFilter(AcceptAllForwardingFilter.INSTANCE);
      Route route = new Route(List.of(down.login(), site.login()), gate.login());
      down.server.stop(true);
      Person person = new Person("outer", "inner");

      connection = Connection.authenticate(route, "", PATIENT, person);

      assertThat(person.askedBy).containsExactly(gate.login().toString(), site.login().toString());
      assertThat(run("printf in")).isEqualTo("in");
    }
  }

  @Test
  void aShellThatHangsOrDiesIsReplacedOnTheSameConnection() throws IOException {
    StandInFactor factor = new StandInFactor(site, KEY_THEN_PROMPTS, List.of(), Round.saying(""));
    // On a busy machine so short a time can also cut the login, or a shell's start.
    connection =
        await()
            .atMost(PATIENT)
            .ignoreException(LoginException.class)
            .until(
                () ->
                    Connection.authenticate(
                        new Route(List.of(site.login()), null),
                        "",
                        Duration.ofSeconds(2),
                        new Person()),
                opened -> true);
    int logins = factor.started.get();

    for (String trouble : List.of("sleep 600", "printf half; kill -9 $$")) {
      await().atMost(PATIENT).ignoreExceptions().until(() -> run("printf in").equals("in"));
      assertThat(catchThrowableOfType(ShellException.class, () -> run(trouble)).mayHaveRun())
          .isTrue();
      assertThat(Thread.interrupted()).isFalse();
    }

    await().atMost(PATIENT).ignoreExceptions().until(() -> run("printf in").equals("in"));
    assertThat(factor.started).hasValue(logins);
  }

  @Test
  void aRefusedSessionIsNotBlamedOnTheProfileAndKeepsTheConnection() throws IOException {
    new StandInFactor(site, KEY_THEN_PROMPTS, List.of(), Round.saying(""));
    logIn(site.login(), new Person());
    var usual = site.server.getChannelFactories();
    site.server.setChannelFactories(List.of());

    assertThatThrownBy(connection::startShell).hasMessageContaining("gives no new session");

    site.server.setChannelFactories(usual);
    assertThat(run("printf in")).isEqualTo("in");
  }

  @Test
  void aHostKeyIsLookedUpUnderItsAliasOnly() throws IOException {
    Login direct = site.login();
    Credentials known =
        direct
            .credentials()
            .withKnownHosts(
                direct.credentials().knownHosts().replace(direct.address(), "login.example.org"));

    logIn(
        new Login(direct.host(), direct.port(), "alice", known, "Login.Example.org"), new Person());

    assertThat(connection.isInteractive()).isFalse();
    assertThat(
            refusal(
                new Login(
                    direct.host(),
                    direct.port(),
                    "alice",
                    direct.credentials(),
                    "login.example.org"),
                new Person()))
        .hasMessageContaining("no entry for login.example.org");
  }

  private Login withoutKey() {
    Login login = site.login();
    return login.with(
        new Credentials("Secret ssh", "", null, null, login.credentials().knownHosts()));
  }

  private void logIn(Login login, Prompter person) throws LoginException {
    connection = Connection.authenticate(new Route(List.of(login), null), "", PATIENT, person);
  }

  private LoginException refusal(Login login, Prompter person) {
    return catchThrowableOfType(LoginException.class, () -> logIn(login, person));
  }

  private String run(String script) throws ShellException {
    return connection.firstShell().run(new Command(new Script(script))).stdout();
  }
}
