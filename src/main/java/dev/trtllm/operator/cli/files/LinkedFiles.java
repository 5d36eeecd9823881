package dev.trtllm.operator.cli.files;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.link.Link;
import dev.trtllm.operator.run.LogSelection;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;

/** Reads a run's files by its links, which needs no SSH key. */
record LinkedFiles(LinkClient client) implements RunFiles {
  private static final int NOT_SATISFIABLE = 416;
  private static final int ATTEMPTS = 5;

  @Override
  public Optional<Chunk> read(Log log, long offset) throws IOException, InterruptedException {
    for (int attempt = 1; ; attempt++) {
      try (LinkClient.Answer answer = get(log, "", offset + "-" + (offset + CHUNK_BYTES - 1))) {
        if (isAbsent(answer)) {
          return Optional.empty();
        }
        String range = requireNonNullElse(answer.header().apply("Content-Range"), "");
        if (!range.matches("bytes .*/\\d{1,18}")) {
          throw refusal(answer);
        }
        try {
          byte[] bytes =
              answer.status() == NOT_SATISFIABLE
                  ? new byte[0]
                  : answer.body().readNBytes(CHUNK_BYTES);
          return Optional.of(
              new Chunk(Long.parseLong(range.replaceFirst(".*/", "")), ByteBuffer.wrap(bytes)));
        } catch (IOException broken) {
          if (attempt == ATTEMPTS) {
            throw new LinkClient.Unusable("Its answers keep breaking off.");
          }
        }
      }
    }
  }

  @Override
  public long tailOffset(Log log, int lines) throws IOException, InterruptedException {
    try (LinkClient.Answer answer = get(log, "&tail=" + Math.min(lines, 999_999_999), "0-0")) {
      String offset = answer.header().apply(Link.OFFSET_HEADER);
      if (offset == null && !isAbsent(answer)) {
        throw refusal(answer);
      }
      return offset == null ? 0 : Long.parseLong(offset);
    }
  }

  @Override
  public Optional<InputStream> open(Run<?> build, RunStatus.Wheel wheel, long offset)
      throws IOException, InterruptedException {
    LinkClient.Answer answer =
        client.get(
            build,
            status -> status.result() == null ? null : status.result().url(),
            "",
            offset == 0 ? Map.of() : Map.of("Range", "bytes=" + offset + "-"));
    if (answer.status()
        == (offset == 0 ? HttpURLConnection.HTTP_OK : HttpURLConnection.HTTP_PARTIAL)) {
      return Optional.of(answer.body());
    }
    try (answer) {
      return switch (answer.status()) {
        case HttpURLConnection.HTTP_GONE -> Optional.empty();
        case HttpURLConnection.HTTP_CONFLICT ->
            throw new Changed(answer.words().contains("size") ? "size" : "SHA-256");
        default -> throw refusal(answer);
      };
    }
  }

  @Override
  public void close() {}

  private LinkClient.Answer get(Log log, String more, String range)
      throws IOException, InterruptedException {
    LogSelection choice = log.choice();
    String query =
        "?step=%s&attempt=%d".formatted(log.job().step(), log.job().attempt())
            + (choice.index() == null ? "" : "&index=" + choice.index())
            + (choice.stderr() ? "&stderr=true" : "")
            + more;
    return client.get(log.run(), RunStatus::logUrl, query, Map.of("Range", "bytes=" + range));
  }

  private static boolean isAbsent(LinkClient.Answer answer) {
    return answer.status() == HttpURLConnection.HTTP_NOT_FOUND
        || answer.status() == HttpURLConnection.HTTP_GONE;
  }

  private static LinkClient.Unusable refusal(LinkClient.Answer answer) throws IOException {
    return new LinkClient.Unusable(
        answer.status() < HttpURLConnection.HTTP_BAD_REQUEST
            ? "Something on the way ignores ranges."
            : answer.words());
  }
}
