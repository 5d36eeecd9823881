package dev.trtllm.operator.cli.submit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.cli.core.Manifests;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PipelinesTest {
  private static final String FILE =
      """
      kind: TrtllmBuild
      metadata: {name: nightly, labels: {trtllm-operator.dev/channel: nightly}}
      spec: {}
      ---
      kind: SlurmJob
      metadata: {name: unit, namespace: team}
      spec: {after: [{kind: TrtllmBuild, name: nightly}, {name: nightly}, {name: data}]}
      ---
      kind: SlurmJob
      metadata: {generateName: report-}
      spec: {after: [{name: unit, when: Finished}]}
      """;

  private final List<ObjectNode> manifests = Manifests.parse(FILE, "The file");

  @Test
  void onlyTheEdgesWithinTheFileFollowTheNewNames() {
    Pipelines.rename(manifests, "team", "x7k2p");

    assertThat(manifests)
        .extracting(manifest -> manifest.findValuesAsText("name"))
        .containsExactly(
            List.of("nightly-x7k2p"),
            List.of("unit-x7k2p", "nightly-x7k2p", "nightly", "data"),
            List.of("unit-x7k2p"));
    assertThat(manifests.get(2).at("/spec/after/0/when").asText()).isEqualTo("Finished");
  }

  @Test
  void aBuildWithAChannelIsCreatedAfterItsTests() {
    assertThat(Pipelines.creationOrder(manifests)).containsExactly(1, 2, 0);
  }

  @Test
  void anEdgeThatMissesTheChannelsBuildIsRefused() {
    List<String> remarks = new ArrayList<>();
    Pipelines.checkTests(manifests, "team", remarks::add);

    assertThat(remarks)
        .singleElement()
        .asString()
        .contains("SlurmJob nightly, which is not in the file");
    assertThatThrownBy(
            () ->
                Pipelines.checkTests(
                    Manifests.parse(
                        FILE.replace("{kind: TrtllmBuild, name: nightly}, ", ""), "The file"),
                    "team",
                    remarks::add))
        .hasMessageContaining("would take it untested");
  }

  @Test
  void twoRunsOfOneNameAreRefused() {
    assertThatThrownBy(
            () -> Pipelines.rename(Manifests.parse(FILE + "---\n" + FILE, "The file"), "team", "x"))
        .hasMessageContaining("two of TrtllmBuild nightly");
  }

  @Test
  void aRerunIsNeitherOfferedToTheChannelNorKept() {
    ObjectNode earlier = manifests.get(0);
    earlier.withObject("/metadata/labels").put(Api.KEEP, "true").put("team", "a");

    assertThat(Manifests.rerunOf(earlier).at("/metadata/labels").properties())
        .extracting(Map.Entry::getKey)
        .containsExactly("team");
  }
}
