package dev.trtllm.operator.link;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.SlurmClusterStatusBuilder;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.channel.Team;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StatusLinksTest {
  private static final StatusLinks LINKS =
      new StatusLinks("https://wheels.example.org/jobs", "ops/files");

  private final Team team = new Team("team", "/w", Instant.EPOCH, "serveFiles: true");
  private final TrtllmBuild build = team.build("b");

  @Test
  void aRunKeepsItsTokenThroughItsEndAndANewAddress() {
    String token = token(LINKS);
    team.end("b", Phase.SUCCEEDED);

    assertThat(token(new StatusLinks("http://[::1]:80", null))).isEqualTo(token).hasSize(40);
    assertThat(build.statusOrNew().result().url())
        .isEqualTo("http://[::1]:80/builds/team/b/" + token + "/tensorrt_llm-1.0-py3-none-any.whl");
  }

  @Test
  void aTokenDiesWithItsVersionAndItsResourceAndNeverComesBack() {
    List<String> tokens = new ArrayList<>(List.of(token(LINKS)));
    List<Runnable> changes =
        List.of(
            () -> build.getMetadata().getAnnotations().put(Api.LINK_VERSION, "2"),
            () -> build.getMetadata().getAnnotations().clear(),
            () -> build.getMetadata().setUid("restored with its status"),
            () -> build.setStatus(LINKS.addTo(build.statusOrNew(), build, false)));
    for (Runnable change : changes) {
      change.run();
      assertThat(Tokens.of(build)).isEmpty();
      tokens.add(token(LINKS));
    }

    assertThat(tokens).doesNotHaveDuplicates();
  }

  @Test
  void eachChannelHasItsOwnLinkWhichOutlastsItsBuilds() {
    List<String> first = channelLinks("nightly", "rc");
    channelLinks();

    assertThat(channelLinks("nightly", "rc")).isEqualTo(first);
    assertThat(first.stream().map(url -> Link.in(url).orElseThrow().token()))
        .doesNotHaveDuplicates();

    team.cluster.getMetadata().getAnnotations().put(Api.LINK_VERSION, "2");

    assertThat(channelLinks("nightly", "rc")).doesNotContainAnyElementsOf(first);
  }

  @Test
  void anOperatorWithoutAServerSaysSo() {
    assertThat(
            new StatusLinks(null, null)
                .addTo(SlurmClusterStatus.NEW, team.cluster)
                .links()
                .message())
        .contains("--files-bind-address");
  }

  private String token(StatusLinks links) {
    build.setStatus(links.addTo(build.statusOrNew(), build, true));
    return Tokens.of(build).orElseThrow();
  }

  private List<String> channelLinks(String... names) {
    List<SlurmClusterStatus.Channel> channels =
        Stream.of(names)
            .map(
                name ->
                    new SlurmClusterStatus.Channel(
                        name, null, null, null, null, Instant.EPOCH, null))
            .toList();
    team.cluster.setStatus(
        LINKS.addTo(SlurmClusterStatusBuilder.builder().channels(channels).build(), team.cluster));
    return team.cluster.statusOrNew().channels().stream()
        .map(SlurmClusterStatus.Channel::url)
        .toList();
  }
}
