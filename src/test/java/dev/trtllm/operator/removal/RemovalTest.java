package dev.trtllm.operator.removal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.run.Lifecycle;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.text.Script;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Removals that are cut off, and that race with new runs. */
class RemovalTest {
  private static final Script LAST_ATTEMPT = Script.load(Lifecycle.class, "last-attempt.sh");

  @TempDir Path home;

  @Test
  void afterACrashAtAnyStepAllIsWholeOrOutOfSightAndARestoredRunKnowsThatItRan() throws Exception {
    boolean crashed = true;
    int steps;
    for (steps = 0; crashed; steps++) {
      try (WorkDirUnderTest work = new WorkDirUnderTest(home.resolve("crash" + steps))) {
        List<Path> paths = List.of(work.build("old"), work.installation("old"), work.donor("old"));
        List<List<String>> whole = paths.stream().map(WorkDirUnderTest::contents).toList();
        AtomicInteger left = new AtomicInteger(steps);
        work.age().beforeCommand =
            operation -> {
              if (left.getAndDecrement() <= 0) {
                throw ShellException.notSent("the operator has died", null);
              }
            };

        crashed = work.pass().problem() != null;

        assertThat(
                work.holding
                    || WorkDirUnderTest.contents(work.root).stream()
                        .noneMatch(file -> file.contains("/.aside-")))
            .as("new runs wait while anything is aside")
            .isTrue();
        for (int i = 0; i < paths.size(); i++) {
          assertThat(WorkDirUnderTest.contents(paths.get(i))).isIn(whole.get(i), List.of());
        }
        assertThat(restore(work, paths.get(0))).containsAnyOf("step=Compile", "removed=yes");

        work.beforeCommand = operation -> {};

        assertThat(work.pass().problem()).isNull();
        assertThat(WorkDirUnderTest.contents(work.root))
            .singleElement()
            .asString()
            .contains("/removed/team/default");
        assertThat(restore(work, paths.get(0))).contains("removed=yes");
        assertThat(restore(work, paths.get(0).resolveSibling("never-0123456789ab"))).isEmpty();
        assertThat(work.found).containsEntry("old", false);
      }
    }
    assertThat(steps).isGreaterThan(7);
  }

  @Test
  void whatACrashLeftSetAsideComesBackForARunThatWasCreatedSince() throws Exception {
    try (WorkDirUnderTest work = new WorkDirUnderTest(home)) {
      Path old = work.build("old");
      work.age().beforeCommand =
          operation -> {
            if (!Files.exists(old)) {
              throw ShellException.notSent("the operator has died", null);
            }
          };
      work.pass();
      work.team.job("late", "old");
      work.beforeCommand =
          operation ->
              assertThat(work.holding || Files.exists(old)).as("new runs wait for it").isTrue();

      assertThat(old).doesNotExist();
      assertThat(work.pass().removed()).isEmpty();
      assertThat(Path.of(work.team.wheel("old"))).hasContent("old");
    }
  }

  /** The caches never show the new runs, as if the watch were broken. */
  @Test
  void aRunThatIsCreatedWhileItsFilesAreInPlaceKeepsThem() throws Exception {
    Random random = new Random(Long.getLong("properties.seed", 1));
    int saved = 0;
    for (int round = 0; round < 8; round++) {
      try (WorkDirUnderTest work = new WorkDirUnderTest(home.resolve("race" + round))) {
        List<String> builds = IntStream.range(0, 5).mapToObj(i -> "b" + i).toList();
        builds.forEach(work::build);
        Set<String> needed = new HashSet<>();
        work.cached = work.team.runs();
        work.age().beforeCommand =
            operation -> {
              String build = builds.get(random.nextInt(builds.size()));
              if (random.nextBoolean()
                  && Files.exists(Path.of(work.team.wheel(build)))
                  && needed.add(build)) {
                switch (random.nextInt(3)) {
                  case 0 -> work.team.job("after-" + build, build);
                  case 1 -> work.team.label(build, Api.KEEP, "true");
                  default -> {
                    work.team.build("taker-" + build);
                    work.team.start(
                        "taker-" + build, "Reuse", Map.of("earlier.wheel", work.team.wheel(build)));
                  }
                }
              }
              assertThat(
                      work.holding
                          || needed.stream()
                              .allMatch(name -> Files.exists(work.installation(name))))
                  .as("new runs wait while their files are aside")
                  .isTrue();
            };

        assertThat(work.pass().problem()).isNull();

        assertThat(builds.stream().filter(build -> Files.exists(Path.of(work.team.wheel(build)))))
            .containsExactlyInAnyOrderElementsOf(needed);
        assertThat(builds.stream().filter(build -> Files.exists(work.installation(build))))
            .containsExactlyInAnyOrderElementsOf(needed);
        assertThat(work.holding).isFalse();
        saved += needed.size();
      }
    }
    assertThat(saved).isBetween(1, 39);
  }

  @Test
  void aTornRecordSpoilsNoLaterOneAndALinkedOneIsNotWritten() throws Exception {
    try (WorkDirUnderTest work = new WorkDirUnderTest(home)) {
      Path first = work.build("first");
      work.age().write(work.root.resolve("removed/team/default"), "torn-01234");
      work.pass();
      assertThat(restore(work, first)).contains("removed=yes");

      Path second = work.build("second");
      Path outside = Files.createDirectory(home.resolve("outside"));
      Files.move(work.root.resolve("removed"), home.resolve("moved"));
      work.link(work.root.resolve("removed"), outside);

      assertThat(work.age().pass().problem()).contains("behind a link");
      assertThat(outside).isEmptyDirectory();
      assertThat(restore(work, second)).contains("removed=yes");
    }
  }

  @Test
  void aLargeTreeIsDeletedInSlicesWithPauses() throws Exception {
    try (WorkDirUnderTest work = new WorkDirUnderTest(home)) {
      Path old = work.build("old");
      IntStream.range(0, 4000).forEach(i -> work.write(old.resolve("compile-1/work/" + i), ""));

      work.age().pass();

      assertThat(work.pauses).filteredOn(pause -> pause.toSeconds() == 1).hasSizeBetween(2, 4);
      assertThat(old.getParent()).isEmptyDirectory();
    }
  }

  private static String restore(WorkDirUnderTest work, Path run) throws ShellException {
    return work.bash.run(new Command(LAST_ATTEMPT, run.toString())).stdout();
  }
}
