package dev.trtllm.operator.removal;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.channel.Team;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.retention.Item;
import dev.trtllm.operator.retention.PruneRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What retention takes, and what it leaves. */
class SparingTest {
  @TempDir Path home;
  private WorkDirUnderTest work;
  private Team team;

  @BeforeEach
  void start() throws IOException {
    work = new WorkDirUnderTest(home);
    team = work.team;
  }

  @AfterEach
  void stop() throws IOException {
    work.close();
  }

  @Test
  void anOldRunGoesWithAllThatIsItsOwnAndAYoungOneStays() throws Exception {
    List<Path> old =
        List.of(
            work.build("old"),
            work.installation("old"),
            work.donor("old"),
            work.indexed("old", "abc"),
            work.build("deleted"));
    team.delete("deleted");
    team.now = Instant.now().minus(Duration.ofDays(29));
    Path young = work.build("young");
    Path endedLately = work.build("long");
    team.delete("long");
    work.age().write(endedLately.resolve("compile-1/slurm.log"), "its last line");

    assertThat(Item.count(work.pass().removed())).isEqualTo("2 runs");
    assertThat(old).noneMatch(Files::exists);
    assertThat(List.of(young, work.installation("young"), endedLately)).allMatch(Files::exists);
    assertThat(WorkDirUnderTest.contents(work.root)).noneMatch(file -> file.contains("/."));
    assertThat(work.found).isEqualTo(Map.of("old", false, "young", true));
  }

  @Test
  void withoutRetentionNothingGoesButWhatAPersonHasAgreedTo() throws Exception {
    Path listed = work.build("listed");
    Path unlisted = work.build("unlisted");
    Path kept = work.build("kept");
    work.image("h.org/devel:1");
    team.cluster.setSpec(
        new Team("team", work.root.toString(), Instant.EPOCH, "").cluster.getSpec());

    assertThat(work.age().pass().removed()).isEmpty();

    team.label("kept", Api.KEEP, "true");
    Set<String> ids =
        Stream.of(listed, kept)
            .map(
                run ->
                    new Item(
                            Item.Kind.RUN,
                            run.getFileName().toString(),
                            List.of(),
                            Instant.EPOCH,
                            null,
                            false,
                            null)
                        .id())
            .collect(toSet());
    team.cluster
        .getMetadata()
        .getAnnotations()
        .put(SlurmCluster.PRUNE_REQUEST, new PruneRequest("r", Duration.ofDays(1), ids).text());

    assertThat(work.pass().removed())
        .extracting(Item::name)
        .containsExactly(listed.getFileName().toString());
    assertThat(List.of(unlisted, kept)).allMatch(Files::exists);
  }

  @Test
  void whatHasNoResourceWaitsForARestoreAndForEverySlurmClusterThatItCouldBelongTo()
      throws Exception {
    Path directory = work.build("deleted");
    team.delete("deleted");
    String created = team.cluster.getMetadata().getCreationTimestamp();
    team.cluster.getMetadata().setCreationTimestamp(Instant.now().plusSeconds(60).toString());
    assertThat(work.age().pass().removed()).isEmpty();

    team.cluster.getMetadata().setCreationTimestamp(created);
    Team sibling = new Team("team", work.root.toString(), Instant.EPOCH, "");
    sibling.cluster.getMetadata().setName("keeps-all");
    work.others.add(sibling);
    assertThat(work.pass().removed()).isEmpty();

    work.others.clear();
    work.pass();
    assertThat(directory).doesNotExist();
  }

  @Test
  void whatTheDesignNamesIsSpared() throws Exception {
    Stream.of(
            "kept",
            "slip",
            "unkept",
            "former",
            "channel",
            "grandparent",
            "named",
            "taken",
            "abandoned")
        .forEach(work::build);
    work.build("elsewhere", "clusterName: other");
    team.label("kept", Api.KEEP, "true");
    team.label("slip", Api.KEEP, "yes");
    team.label("unkept", Api.KEEP, "false");
    Stream.of("former", "channel").forEach(name -> team.label(name, Api.CHANNEL, "nightly"));
    team.reconcile(Duration.ZERO);
    team.job("between", "grandparent");
    team.end("between", Phase.SUCCEEDED);
    team.job("child", "between");
    team.jobWith("script", "args: [" + team.wheel("named") + "]");
    Team neighbour = new Team("neighbour", work.root.toString(), WorkDirUnderTest.LONG_AGO, "");
    neighbour.build("taker");
    neighbour.start("taker", "Reuse", Map.of("earlier.wheel", team.wheel("taken")));
    work.others.add(neighbour);
    work.queue.add(team.directory("abandoned") + "/compile-1/job.sh");

    assertThat(work.age().kept())
        .isEqualTo(
            Map.of(
                "kept", "it has the keep label",
                "slip", "it has the keep label",
                "channel", "channel nightly needs it",
                "grandparent", "SlurmJob child has not finished, and needs it",
                "named", "SlurmJob script has not finished, and needs it",
                "taken", "TrtllmBuild taker in neighbour has not finished, and needs it",
                "abandoned", "Slurm still has a job of it",
                "elsewhere", "it belongs to SlurmCluster other"));
    assertThat(work.pass().removed())
        .extracting(item -> item.run().name())
        .containsExactly("unkept", "former");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {}                                                             |         |
          {build: {reuseBinaries: true}}                                 |         | donor
          {build: {reuseBinaries: true}}                                 | Repack  | donor
          {build: {reuseBinaries: true}}                                 | Compile |
          {build: {reuse: true}}                                         | Fetch   | latest
          {build: {reuse: true}, source: {git: {revision: abc123}}}      |         | latest earlier
          {build: {reuse: true}}                                         | Compile |
          """)
  void aBuildThatHasYetToChooseKeepsTheWheelsThatItCouldTake(
      String spec, String step, String spared) throws Exception {
    Stream.of("donor", "earlier", "latest").forEach(work::build);
    work.donor("donor");
    work.indexed("earlier", "abc123def");
    work.age().indexed("latest", "fed");
    IntStream.range(0, 9).forEach(i -> work.write(work.root.resolve("wheels/" + i), ""));
    team.build("new", spec);
    if (step != null) {
      team.start("new", step, Map.of("donors", work.root + "/donors/settings"));
    }

    assertThat(work.kept().keySet())
        .containsExactlyInAnyOrder(spared == null ? new String[0] : spared.split(" ", -1));
  }

  @Test
  void aDonorLivesAsLongAsBuildsTakeItsBinaries() throws Exception {
    work.build("donor");
    Path donor = work.donor("donor");
    work.age();
    Files.setLastModifiedTime(donor, FileTime.from(Instant.now().minus(Duration.ofDays(29))));

    assertThat(work.pass().removed()).isEmpty();
  }

  @Test
  void anImageGoesOnceEveryNamespaceHasLetItGo() throws Exception {
    Path unused = work.image("h.org/devel:1", "team");
    Path shared = work.image("h.org/devel:2", "team", "neighbour");
    Path unclaimed = work.image("h.org/devel:3");
    Path wanted = work.image("h.org/devel:4", "team");
    Path ofKept = work.image("h.org/devel:5", "team");
    Path ofParent = work.image("h.org/devel:7", "team");
    team.build("parent");
    team.start("parent", "Compile", Map.of("imageFile", ofParent.toString()));
    team.end("parent", Phase.SUCCEEDED);
    team.job("child", "parent");
    Path recent = work.image("h.org/devel:6");
    Files.createDirectories(work.root.resolve("runs/neighbour"));
    team.jobWith("waiting", "container: {image: 'docker://h.org#devel:4'}");
    team.build("kept");
    team.start("kept", "Compile", Map.of("imageFile", ofKept.toString()));
    team.end("kept", Phase.SUCCEEDED);
    team.label("kept", Api.KEEP, "true");
    work.age().write(work.root.resolve("uses/team").resolve(recent.getFileName()), "");
    team.build("undecided", "container: {runtime: Enroot}");

    assertThat(work.pass().removed()).isEmpty();

    team.delete("undecided");

    assertThat(Item.count(work.pass().removed())).isEqualTo("1 image");
    assertThat(unused).doesNotExist();
    assertThat(List.of(shared, unclaimed, wanted, ofKept, ofParent, recent))
        .allMatch(Files::exists);
    assertThat(work.root.resolve("uses/team").resolve(shared.getFileName())).doesNotExist();
  }

  @Test
  void requirementsGoAfterTheLastInstallationOfAnyNamespace() throws Exception {
    Path requirements = work.root.resolve("installs/requirements");
    Stream.of("0", "1", "2")
        .forEach(
            digit ->
                work.write(requirements.resolve(digit.repeat(32) + "/site-packages/a.py"), ""));
    work.link(requirements.resolve("3".repeat(32)), Path.of("1".repeat(32)));
    work.link(
        work.root.resolve("installs/packages/neighbour/b-0123456789ab/requirements"),
        requirements.resolve("3".repeat(32)));
    work.build("old");
    team.build("installing", "install: {}");

    assertThat(Item.count(work.age().pass().removed())).isEqualTo("1 run");

    team.delete("installing");

    assertThat(Item.count(work.pass().removed())).isEqualTo("2 sets of requirements");
    assertThat(requirements.toFile().list())
        .containsExactlyInAnyOrder("1".repeat(32), "3".repeat(32));
  }

  @Test
  void nothingForeignIsTouchedAndNoLinkIsFollowed() throws Exception {
    Path outside = home.resolve("outside");
    work.write(outside.resolve("compile-1/attempt"), "cluster=slurm\n");
    Path runs = work.root.resolve("runs/team");
    work.link(runs.resolve("linked-0123456789ab"), outside);
    work.write(runs.resolve("lookalike-0123456789ab/epoch-1/weights"), "");
    work.write(runs.resolve("faraway-0123456789ab/run-1/attempt"), "cluster=other\n");
    work.write(runs.resolve("my notes\nentry d 0 0 runs/team/x"), "");
    work.write(work.root.resolve("runs/neighbour/b-0123456789ab/run-1/attempt"), "cluster=slurm\n");
    work.write(work.root.resolve("installs/packages/team/mine-0123456789ab/a.py"), "");
    work.write(work.root.resolve("images/mine.sqsh"), "");
    work.link(
        work.root.resolve("images/devel-x86_64-0123456789ab.sqsh"),
        outside.resolve("compile-1/attempt"));
    work.write(work.build("annotated").resolve("notes.txt"), "");
    work.write(work.build("trained").resolve("checkpoint-5000/weights"), "");
    List<String> foreign = WorkDirUnderTest.contents(home);
    Path old = work.build("old");
    work.link(old.resolve("compile-1/work/data"), outside);
    Path shared =
        Files.createLink(
            old.resolve("compile-1/work/shared"), outside.resolve("compile-1/attempt"));
    Program.output("chmod", "444", shared.toString());
    Program.output("chmod", "500", shared.getParent().toString());

    Removal.Report report = work.age().pass();

    assertThat(report.problem()).isNull();
    assertThat(report.removed()).extracting(item -> item.run().name()).containsExactly("old");
    assertThat(WorkDirUnderTest.contents(home))
        .filteredOn(file -> !file.contains("/removed/"))
        .isEqualTo(foreign);
    assertThat(Files.getPosixFilePermissions(outside.resolve("compile-1/attempt"))).hasSize(3);
  }

  @Test
  void runsThatWereMovedBehindALinkAreLeftAndNotTakenForGone() throws Exception {
    Path wheel = Path.of(work.build("old") + "/compile-1/dist");
    work.link(
        work.root.resolve("runs"),
        Files.move(work.age().root.resolve("runs"), home.resolve("moved")));

    assertThat(work.pass().problem()).contains("runs is a link");
    assertThat(wheel).isNotEmptyDirectory();
    assertThat(work.installation("old")).exists();
    assertThat(work.found).isEmpty();
  }
}
