package dev.trtllm.operator.cli.submit;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.cli.core.Manifests;
import dev.trtllm.operator.cli.core.RunRef;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code --after} does to the edges that a job has. The file also holds build/own. */
class AfterEdgesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          rerun | build/one           | build/two           | build/two                     | no longer after TrtllmBuild/one
          rerun | build/one job/data  | build/two           | build/two job/data            | no longer after TrtllmBuild/one
          rerun | build/one job/data  | job/fixed           | job/fixed build/one           | no longer after SlurmJob/data
          rerun | job/data:Failed     | job/other           | job/other                     | SlurmJob/data (Failed)
          rerun | job/data            | job/data job/more   | job/data job/more             |
          rerun | build/one job/data  | build/one           | build/one job/data            |
          rerun | build/one           | build/two build/one | build/two build/one           | Of TrtllmBuild/two and
          file  | build/one job/data  | build/two           | build/two build/one job/data  | Of TrtllmBuild/two and
          file  | build/one build/own | build/two           | build/own build/two build/one | Of TrtllmBuild/own and
          file  | job/data:Started    | job/more            | job/more job/data:Started     |
          """)
  void theFlagDecidesWhoseWheelIsUsed(
      String command, String before, String flags, String after, String remark) {
    ObjectNode job =
        (ObjectNode) Manifests.value("job", "{kind: SlurmJob, metadata: {name: test}}");
    ArrayNode edges = job.withArray("/spec/after");
    for (String edge : before.split(" ", -1)) {
      String[] parts = edge.split("[/:]", -1);
      ObjectNode node = edges.addObject().put("name", parts[1]);
      if (parts[0].equals("build")) {
        node.put("kind", "TrtllmBuild");
      }
      if (parts.length > 2) {
        node.put("when", parts[2]);
      }
    }
    ObjectNode own =
        (ObjectNode) Manifests.value("own", "{kind: TrtllmBuild, metadata: {name: own}}");
    List<String> remarks = new ArrayList<>();

    (command.equals("rerun") ? AfterEdges.ofRerun() : AfterEdges.among(List.of(own, job)))
        .apply(
            job,
            Stream.of(flags.split(" "))
                .map(RunRef::parse)
                .map(ref -> new RunName(ref.kinds().get(0), ref.name()))
                .toList(),
            remarks::add);

    assertThat(
            job.at("/spec/after")
                .valueStream()
                .map(
                    edge ->
                        (edge.path("kind").asText().equals("TrtllmBuild") ? "build/" : "job/")
                            + edge.path("name").asText()
                            + (edge.has("when") ? ":" + edge.path("when").asText() : ""))
                .collect(joining(" ")))
        .isEqualTo(after);
    if (remark == null) {
      assertThat(remarks).isEmpty();
    } else {
      assertThat(remarks).singleElement().asString().contains(remark);
    }
  }
}
