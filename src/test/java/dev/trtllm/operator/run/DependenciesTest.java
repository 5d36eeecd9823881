package dev.trtllm.operator.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.e2e.Yaml;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each kind of {@code after} edge, against each state of the run that it names. */
class DependenciesTest {
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          #when     | absent | pending | running | succeeded | failed | cancelled | skipped
          Succeeded | wait   | wait    | wait    | go        | skip   | skip      | skip
          Failed    | wait   | wait    | wait    | skip      | go     | skip      | skip
          Finished  | wait   | wait    | wait    | go        | go     | go        | go
          Started   | wait   | wait    | go      | go        | go     | skip      | skip
          """)
  void anEdge(
      String when,
      String absent,
      String pending,
      String running,
      String succeeded,
      String failed,
      String cancelled,
      String skipped) {
    Scenario dead = named("dead").edit("spec: {cancel: true}").reconcile();
    Stream<Scenario> parents =
        Stream.of(
            named("other"),
            named("a").reconcile().pending("Priority"),
            named("a").reconcile().running(),
            named("a").reconcile().completes(Map.of()),
            named("a").reconcile().ends("FAILED", Map.of(), ""),
            named("a").edit("spec: {cancel: true}").reconcile(),
            named("a", "dead").beside(dead).reconcile());

    assertThat(
            parents
                .map(
                    parent ->
                        Scenario.job("{command: [a], after: [{name: a, when: %s}]}".formatted(when))
                            .beside(parent)
                            .reconcile()
                            .status()
                            .reason())
                .map(
                    Map.of(
                            "WaitingForDependency",
                            "wait",
                            "Submitting",
                            "go",
                            "DependencyNotMet",
                            "skip")
                        ::get))
        .containsExactly(absent, pending, running, succeeded, failed, cancelled, skipped);
  }

  @Test
  void oneBrokenEdgeSkipsThoughAnotherIsOpen() {
    Scenario failed = named("b").reconcile().ends("FAILED", Map.of(), "");

    assertThat(named("c", "a", "b").beside(failed).reconcile().status().phase())
        .isEqualTo(Phase.SKIPPED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Succeeded", "Finished"})
  void aParentThatIsBeingDeletedCountsAsGone(String when) {
    Scenario parent = named("a").edit("metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}");
    Scenario child = Scenario.job("{command: [a], after: [{name: a, when: %s}]}".formatted(when));
    assertThat(parent.reconcile().status().phase()).isEqualTo(Phase.CANCELLED);

    assertThat(child.beside(parent).reconcile().status().message()).contains("a exists and");
    child.beside(named("a").reconcile().completes(Map.of())).reconcile();
    assertThat(child.status().reason()).isEqualTo("Submitting");
  }

  @Test
  void aCycleEndsWhenOneOfItsRunsIsAppliedAgainWithoutItsEdge() {
    Scenario a = named("a", "b").beside(named("b", "a")).reconcile();
    assertThat(a.status().reason()).isEqualTo("DependencyCycle");

    a.beside(named("b").reconcile().completes(Map.of())).reconcile();

    assertThat(a.status().reason()).isEqualTo("Submitting");
  }

  @Test
  void aKindIsPartOfTheName() {
    Scenario build =
        Scenario.build("{source: {path: /s}, cancel: true}").edit("metadata: {name: a}");

    assertThat(named("c", "a").beside(build.reconcile()).reconcile().status().message())
        .contains("SlurmJob a exists");
  }

  @Test
  void aCycleStallsOnlyThoseInIt() {
    Scenario a = named("a", "b");
    Scenario b = named("b", "c");
    Scenario c = named("c", "a");

    assertThat(a.beside(b).beside(c).reconcile().status().message()).contains("a -> b -> c -> a");
    assertThat(a.status().needsPerson()).isTrue();
    assertThat(named("d", "a").beside(a).beside(b).beside(c).reconcile().status().reason())
        .isEqualTo("WaitingForDependency");
    assertThat(named("e", "e").reconcile().status().reason()).isEqualTo("DependencyCycle");
  }

  @Test
  void edgesCountOnlyBeforeTheFirstJob() {
    Scenario child =
        named("c", "a")
            .edit("spec: {container: {image: 'example.org/a:1'}}")
            .beside(named("a").reconcile().completes(Map.of()))
            .reconcile();

    child.beside(named("a")).completes(Map.of("stamp", "1"));

    assertThat(child.lastJob().step()).isEqualTo("Run");
  }

  private static Scenario named(String name, String... after) {
    return Scenario.job(
            "command: [a]",
            Yaml.json(
                Map.of("after", Stream.of(after).map(parent -> Map.of("name", parent)).toList())))
        .edit("metadata: {name: " + name + "}");
  }
}
