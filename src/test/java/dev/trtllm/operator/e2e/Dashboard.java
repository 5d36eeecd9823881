package dev.trtllm.operator.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * Stands in for Grafana: fills in the dashboard's variables, and asks the sandbox's Prometheus. Of
 * a chart it reads the latest point.
 */
final class Dashboard {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final HttpClient HTTP = HttpClient.newHttpClient();
  private static final Pattern LABEL = Pattern.compile("\\{\\{(\\w+)}}");
  private static final Pattern LABEL_VALUES = Pattern.compile("label_values\\((.*), (\\w+)\\)");

  private final JsonNode model;
  private final Map<String, JsonNode> panels = new LinkedHashMap<>();
  private final Set<String> unread = new TreeSet<>();
  private final String namespace;

  Dashboard(String namespace) throws IOException {
    this.namespace = namespace;
    this.model = JSON.readTree(Path.of(Installation.CHART, "files/dashboard.json").toFile());
    for (JsonNode panel : model.get("panels")) {
      if (panel.has("targets")) {
        panels.put(panel.get("title").asText(), panel);
      }
    }
    unread.addAll(panels.keySet());
  }

  /** What a panel shows, by legend. */
  Map<String, Double> panel(String title) {
    assertThat(panels).containsKey(title);
    unread.remove(title);
    Map<String, Double> shown = new TreeMap<>();
    for (JsonNode target : panels.get(title).get("targets")) {
      for (JsonNode series : query(target.get("expr").asText())) {
        String legend =
            LABEL
                .matcher(target.get("legendFormat").asText())
                .replaceAll(label -> series.get("metric").get(label.group(1)).asText());
        assertThat(shown.put(legend, series.at("/value/1").asDouble())).as(legend).isNull();
      }
    }
    return shown;
  }

  Set<String> unreadPanels() {
    return unread;
  }

  List<String> choices(String variable) {
    String query =
        model.at("/templating/list").findParents("name").stream()
            .filter(each -> each.get("name").asText().equals(variable))
            .findFirst()
            .orElseThrow()
            .get("query")
            .asText();
    var call = LABEL_VALUES.matcher(query).results().findFirst().orElseThrow();
    return query(call.group(1)).findValuesAsText(call.group(2)).stream().distinct().toList();
  }

  JsonNode query(String expression) {
    String filled =
        expression
            .replace("$namespace", namespace)
            .replace("$cluster", ".*")
            .replace("$__range", "604800s")
            .replace("$__interval", "3h")
            .replace("$__rate_interval", "4s");
    URI uri =
        URI.create(
            Sandbox.variable("SANDBOX_PROMETHEUS_URL")
                + "/api/v1/query?query="
                + URLEncoder.encode(filled, UTF_8));
    try {
      HttpResponse<String> answer =
          HTTP.send(
              HttpRequest.newBuilder(uri).timeout(Duration.ofSeconds(30)).build(),
              HttpResponse.BodyHandlers.ofString());
      assertThat(answer.statusCode()).as("%s: %s", filled, answer.body()).isEqualTo(200);
      return JSON.readTree(answer.body()).at("/data/result");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
