package dev.trtllm.operator.cli.submit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.SpecEditor;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.cli.local.Checkout;
import dev.trtllm.operator.cli.local.Snapshot;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --local}: makes a checkout on this machine the source of a build. */
final class LocalSource {
  @Option(
      names = "--local",
      arity = "0..1",
      paramLabel = "DIR",
      description = "Build this machine's checkout as it is now. Default: the current one.")
  private @Nullable Path directory;

  boolean isGiven() {
    return directory != null;
  }

  Checkout open(Terminal terminal) throws IOException, InterruptedException {
    return Checkout.open(directory == null ? Path.of("") : directory, terminal.environment());
  }

  /** Replaces the build's source. Empty if there is no patch to send. */
  Optional<PatchSecret> applyTo(ObjectNode build, SpecFlags flags, Terminal terminal)
      throws IOException, InterruptedException {
    SpecEditor spec = new SpecEditor(build.withObjectProperty("spec"));
    Snapshot snapshot;
    try (Checkout checkout = open(terminal)) {
      requireSame(checkout, build);
      snapshot = checkout.snapshot(url(checkout, build, flags), flags.revision(), terminal::tell);
      build.withObject("/metadata/annotations").put(Api.CHECKOUT, checkout.top().toString());
    }
    snapshot.describe().forEach(terminal::tell);
    spec.remove("source.path")
        .remove("source.git.patch")
        .set("source.git.url", snapshot.url())
        .set("source.git.revision", snapshot.commit());
    if (!build.at("/spec/build/reuseBinaries").isBoolean()) {
      spec.set("build.reuseBinaries", true);
    }
    return snapshot.hasChanges()
        ? Optional.of(PatchSecret.attach(build, snapshot.patch()))
        : Optional.empty();
  }

  /** The annotation is only compared, because someone else may have written it. */
  private void requireSame(Checkout checkout, ObjectNode build) {
    String earlier = build.at("/metadata/annotations").path(Api.CHECKOUT).asText();
    String current = checkout.top().toString();
    if (Path.of("").equals(directory) && !earlier.isEmpty() && !earlier.equals(current)) {
      throw Problem.usage(
          "The earlier build was of %s, and you are in %s. Say which to build: `%s` or `--local .`."
              .formatted(earlier, current, TextFormat.commandLine(List.of("--local", earlier))));
    }
  }

  /** Null leaves the choice among the remotes open, since a push may have changed the best one. */
  private static @Nullable String url(Checkout checkout, ObjectNode build, SpecFlags flags)
      throws IOException, InterruptedException {
    JsonNode git = build.at("/spec/source/git");
    String url = git.path("url").textValue();
    // Credentials that were given for one server must not be sent to another.
    if (git.has("secretName")) {
      return url != null ? url : checkout.remotes().stream().findFirst().orElse(null);
    }
    return url == null || flags.namesSource() || !checkout.remotes().contains(url) ? url : null;
  }
}
