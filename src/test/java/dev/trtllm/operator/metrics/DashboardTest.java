package dev.trtllm.operator.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.awt.Rectangle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The dashboard's structure. No test renders it. */
class DashboardTest {
  private static final Path COMMITTED = Path.of("helm/trtllm-operator/files/dashboard.json");

  @BeforeAll
  static void regenerateIfAsked() throws IOException {
    if (Boolean.getBoolean("regenerate")) {
      Files.writeString(COMMITTED, DashboardGenerator.json());
    }
  }

  @Test
  void theCommittedDashboardIsWhatTheGeneratorWrites() throws IOException {
    assertThat(Files.readString(COMMITTED).equals(DashboardGenerator.json()))
        .as("%s is current; if not, run hack/generate", COMMITTED)
        .isTrue();
  }

  @Test
  void everyPanelHasADescriptionAUnitLegendsAndFollowsTheVariables() throws IOException {
    assertThat(dashboard().at("/templating/list").findValuesAsText("name"))
        .containsExactly("datasource", "namespace", "cluster");
    assertThat(dashboard().get("panels"))
        .filteredOn(panel -> !panel.get("type").asText().equals("row"))
        .isNotEmpty()
        .allSatisfy(
            panel -> {
              assertThat(panel.path("description").asText()).endsWith(".");
              assertThat(panel.at("/fieldConfig/defaults/unit").asText()).isNotEmpty();
              assertThat(panel.at("/datasource/uid").asText()).isEqualTo("${datasource}");
              assertThat(panel.get("targets"))
                  .isNotEmpty()
                  .allSatisfy(
                      target -> {
                        assertThat(target.path("legendFormat").asText()).isNotEmpty();
                        assertThat(target.get("expr").asText())
                            .as("a metric without the variables")
                            .doesNotContainPattern(
                                "trtllm_(?!operator_)\\w++(?!\\{namespace=~\"\\$namespace\","
                                    + " slurm_cluster=~\"\\$cluster\")");
                      });
            });
  }

  @Test
  void panelsFitTheGridWithoutOverlapping() throws IOException {
    List<Rectangle> placed = new ArrayList<>();
    for (JsonNode at : dashboard().findValues("gridPos")) {
      Rectangle area =
          new Rectangle(
              at.get("x").asInt(), at.get("y").asInt(), at.get("w").asInt(), at.get("h").asInt());
      assertThat(area.x + area.width).isLessThanOrEqualTo(24);
      assertThat(placed).noneMatch(area::intersects);
      placed.add(area);
    }
    assertThat(placed).hasSize(dashboard().get("panels").size());
    assertThat(dashboard().get("panels"))
        .extracting(panel -> panel.get("title").asText())
        .doesNotHaveDuplicates();
  }

  private static JsonNode dashboard() throws IOException {
    return new ObjectMapper().readTree(COMMITTED.toFile());
  }
}
