package dev.trtllm.operator.http;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.run.LogSelection;
import java.util.Map;
import java.util.Optional;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.Fields;
import org.jspecify.annotations.Nullable;

/** What follows the question mark of a log's link. It mirrors the flags of {@code logs}. */
record LogQuery(LogSelection choice, @Nullable Integer tail, boolean follow) {
  private static final Map<String, String> FORMS =
      Map.of(
          "step",
          "[A-Za-z]{1,32}",
          "attempt",
          "\\d{1,9}",
          "index",
          "\\d{1,9}",
          "tail",
          "\\d{1,9}",
          "stderr",
          "|true|false|1|0",
          "follow",
          "|true|false|1|0");

  static LogQuery of(Request request) throws Rejection {
    Rejection misspelt =
        new Rejection(
            HttpStatus.NOT_FOUND_404,
            "A log's link takes step=NAME, attempt=N, index=N, tail=LINES, stderr and follow, as in"
                + " ?step=compile&tail=20&follow.");
    Fields fields;
    try {
      fields = Request.extractQueryParameters(request);
    } catch (RuntimeException undecodable) {
      throw misspelt;
    }
    if (!fields.stream()
        .allMatch(
            field ->
                FORMS.containsKey(field.getName())
                    && field.getValue().matches(FORMS.get(field.getName())))) {
      throw misspelt;
    }
    return new LogQuery(
        new LogSelection(
            fields.getValue("step"),
            number(fields, "attempt"),
            number(fields, "index"),
            isOn(fields, "stderr")),
        number(fields, "tail"),
        isOn(fields, "follow"));
  }

  private static @Nullable Integer number(Fields fields, String name) {
    return Optional.ofNullable(fields.getValue(name)).map(Integer::valueOf).orElse(null);
  }

  private static boolean isOn(Fields fields, String name) {
    return !requireNonNullElse(fields.getValue(name), "false").matches("false|0");
  }
}
