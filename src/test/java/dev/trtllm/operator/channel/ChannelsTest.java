package dev.trtllm.operator.channel;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.TrtllmBuild;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Each history starts with a channel whose build is {@code old}. Its steps are {@code +build},
 * {@code +test<parent}, {@code run=Phase}, {@code -run} and {@code !build} for losing the label.
 * After each, a minute passes, unless the step ends in {@code ~}.
 */
class ChannelsTest {
  private static final Duration DELAY = Duration.ofSeconds(20);

  private final Team team = new Team("team", "/w", Instant.parse("2026-01-01T00:00:00Z"), "");
  private final List<String> moves = new ArrayList<>();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          no tests                 | +b b=Succeeded                                                   | old b   |
          still building           | +b                                                               | old     | it has not finished
          a failed build           | +b b=Failed                                                      | old     | it ended as Failed
          a test to come           | +b +t<b b=Succeeded                                              | old     | its test SlurmJob t has not finished
          a passed test            | +b +t<b b=Succeeded t=Succeeded                                  | old b   |
          a failed test            | +b +t<b b=Succeeded t=Failed                                     | old     | its test SlurmJob t ended as Failed
          a test created first     | +t<b +b b=Succeeded t=Failed                                     | old     | ended as Failed
          a test a moment later    | +b b=Succeeded~ +t<b t=Failed                                    | old     | ended as Failed
          one after a passed one   | +b +t<b b=Succeeded t=Succeeded~ +u<t                            | old     | SlurmJob u has not finished
          far down                 | +b +t<b +u<t:SameIndex +v<u b=Succeeded t=Succeeded u=Succeeded v=Failed | old | SlurmJob v ended as Failed
          failed and deleted       | +b +t<b b=Succeeded t=Failed -t                                  | old     | was deleted without having passed
          deleted unfinished       | +b +t<b t=Cancelled -t b=Succeeded                               | old     | was deleted without having passed
          passed and deleted       | +b +t<b b=Succeeded t=Succeeded~ -t                              | old b   |
          the link between deleted | +b +t<b +u<t b=Succeeded t=Succeeded -t u=Failed -u              | old     | SlurmJob u was deleted
          that, and passed         | +b +t<b +u<t b=Succeeded t=Succeeded -t u=Succeeded              | old b   |
          created again, passed    | +b +t<b b=Succeeded t=Failed -t +t<b t=Succeeded                 | old b   |
          another test passed      | +b +t<b b=Succeeded t=Failed -t +u<b u=Succeeded                 | old     | SlurmJob t was deleted
          its name used elsewhere  | +b +t<b b=Succeeded t=Failed -t +t<old t=Succeeded               | old     | SlurmJob t was deleted
          needs no success         | +b +t<b:Finished +u<t b=Succeeded t=Failed u=Skipped             | old b   |
          an alarm                 | +b +t<b +alarm<b<t:Failed b=Succeeded t=Succeeded alarm=Skipped  | old b   |
          an earlier build's test  | +b +t<b b=Succeeded t=Succeeded -b +b b=Succeeded                | old b old | SlurmJob t ran before it
          that, with a new test    | +b +t<b b=Succeeded t=Failed -b +b +u<b b=Succeeded u=Succeeded  | old     | SlurmJob t ran before it
          that, and replaced       | +b +t<b b=Succeeded t=Failed -b +b -t +t<b b=Succeeded t=Succeeded | old b |
          ended before its build   | +t<b t=Cancelled +b +u<b b=Succeeded u=Succeeded -t              | old     | SlurmJob t was deleted
          the newest good one      | +b +c +t<c b=Succeeded c=Succeeded t=Failed                      | old b   | the newest build, c,
          an older one ends last   | +b +c c=Succeeded b=Succeeded                                    | old c   |
          a late failure           | +b b=Succeeded +t<b t=Failed                                     | old b   | To withdraw it
          withdrawn                | +b b=Succeeded !b                                                | old b old |
          past a failed one        | +b +t<b b=Succeeded t=Failed -t +c c=Succeeded -c                | old c old | was deleted
          nothing left             | +b -old                                                          | old none | it has not finished
          """)
  void aChannelMovesOnlyToANewerBuildWhoseTestsHavePassed(
      String name, String history, String builds, String message) {
    play("+old old=Succeeded");
    moves.remove("none");
    play(history);

    assertThat(String.join(" ", moves)).isEqualTo(builds);
    if (message == null) {
      assertThat(channel().message()).isNull();
    } else {
      assertThat(channel().message()).contains(message);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          +b                                   | b old
          +b b=Succeeded~                      | b old
          +b +t<b +u<t b=Succeeded t=Succeeded | b old
          +b +t<b b=Succeeded t=Failed         | old
          +b b=Succeeded                       | b
          +b b=Succeeded !b                    | old
          """)
  void aChannelNeedsItsBuildAndThoseThatMayFollow(String history, String needed) {
    play("+old old=Succeeded " + history);

    assertThat(
            team.runs().stream()
                .filter(
                    run ->
                        run instanceof TrtllmBuild build
                            && Channels.needs(build, team.cluster.statusOrNew(), team.graph()))
                .map(run -> run.getMetadata().getName()))
        .containsExactlyInAnyOrder(needed.split(" ", -1));
  }

  @Test
  void itSaysWhenItWillMoveAndSinceWhenItHasHadNoBuild() {
    play("+b~");
    Instant first = team.now;
    play("+t<b b=Succeeded t=Succeeded~");

    assertThat(channel().updateTime()).isEqualTo(first);
    assertThat(team.reconcile(DELAY).recheck()).isEqualTo(team.now.plus(DELAY).plusSeconds(1));

    team.now = team.now.plus(DELAY).plusSeconds(1);

    assertThat(team.reconcile(DELAY).summary()).isEqualTo("nightly=b");
    assertThat(channel().commit()).isEqualTo("commit-of-b");
    assertThat(channel().updateTime())
        .isEqualTo(team.get("b").statusOrNew().finishedAt().orElseThrow());
  }

  @Test
  void aFailureAmongMoreTestsThanAreRecordedIsStillRemembered() {
    play("+b b=Succeeded~");
    IntStream.range(0, 300).forEach(i -> team.job("t" + i, "b"));
    play("t99=Failed -t99");
    IntStream.range(0, 300).filter(i -> i != 99).forEach(i -> team.end("t" + i, Phase.SUCCEEDED));
    play("t0=Succeeded");

    assertThat(channel().build()).isNull();
    assertThat(channel().message()).contains("SlurmJob t99 was deleted");
  }

  private void play(String history) {
    for (String written : history.split(" +", -1)) {
      String[] words = written.replace("~", "").replaceFirst("\\A[-+!]", "").split("[<=]", -1);
      switch (written.charAt(0)) {
        case '+' -> create(words[0], Arrays.copyOfRange(words, 1, words.length));
        case '-' -> team.delete(words[0]);
        case '!' -> team.label(words[0], Api.CHANNEL, null);
        default -> team.end(words[0], Phase.valueOf(words[1].toUpperCase(Locale.ROOT)));
      }
      look();
      if (!written.endsWith("~")) {
        team.now = team.now.plusSeconds(60);
        look();
      }
    }
  }

  private void create(String name, String[] edges) {
    if (edges.length > 0) {
      team.job(name, edges);
    } else {
      team.build(name);
      team.label(name, Api.CHANNEL, "nightly");
    }
  }

  private void look() {
    team.reconcile(DELAY);
    String build = requireNonNullElse(channel().build(), "none");
    if (moves.isEmpty() || !moves.get(moves.size() - 1).equals(build)) {
      moves.add(build);
    }
  }

  private SlurmClusterStatus.Channel channel() {
    return team.cluster.statusOrNew().channel("nightly").orElseThrow();
  }
}
