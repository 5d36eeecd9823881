package dev.trtllm.operator.cli.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.text.Printable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** Makes the manifests of new runs: from a file, a script or an earlier run. */
public final class Manifests {
  private static final int MAX_FILE_BYTES = 8 << 20;

  /** Kubernetes allows 63 characters for a generated name, of which 5 are random. */
  private static final int MAX_STEM = 57;

  private Manifests() {}

  public static ObjectNode of(String kind, ObjectNode spec) {
    ObjectNode manifest =
        JsonNodeFactory.instance
            .objectNode()
            .put("apiVersion", Api.GROUP + "/" + Api.VERSION)
            .put("kind", kind);
    manifest.putObject("metadata");
    return manifest.set("spec", spec);
  }

  public static ObjectNode ofBuild() {
    return namedAfter(
        of(RunKind.TRTLLM_BUILD.toString(), JsonNodeFactory.instance.objectNode()), "build");
  }

  public static ObjectNode ofScript(Path file, List<String> arguments) {
    ObjectNode manifest = of(RunKind.SLURM_JOB.toString(), JsonNodeFactory.instance.objectNode());
    setScript(manifest, file);
    new SpecEditor(manifest.withObjectProperty("spec")).set("args", arguments);
    return namedAfter(manifest, file.getFileName().toString().replaceFirst("\\.[^.]*\\z", ""));
  }

  public static ObjectNode ofCommand(List<String> words) {
    ObjectNode manifest = of(RunKind.SLURM_JOB.toString(), JsonNodeFactory.instance.objectNode());
    new SpecEditor(manifest.withObjectProperty("spec"))
        .set("command", words.subList(0, 1))
        .set("args", words.subList(1, words.size()));
    return namedAfter(manifest, words.get(0).replaceFirst(".*/", ""));
  }

  public static boolean isBuild(JsonNode manifest) {
    return manifest.path("kind").asText().equals(RunKind.TRTLLM_BUILD.toString());
  }

  /** Stores the file's text, and its path so that a rerun can notice an edit. */
  public static void setScript(ObjectNode manifest, Path file) {
    String script = read(file);
    if (file.toString().matches(".*\\.(ya?ml|json)") && !script.startsWith("#!")) {
      throw Problem.usage(file + " is not an sbatch script. Pass a manifest to `run -f`.");
    }
    manifest.withObjectProperty("spec").put("script", script).remove("scriptPath");
    manifest
        .withObject("/metadata/annotations")
        .put(Api.SCRIPT_FILE, file.toAbsolutePath().toString());
  }

  public static List<ObjectNode> parse(String yaml, String origin) {
    List<ObjectNode> manifests = new ArrayList<>();
    try (JsonParser parser =
        new YAMLMapper().enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION).createParser(yaml)) {
      while (parser.nextToken() != null) {
        JsonNode document = parser.readValueAsTree();
        if (document == null
            || document.isNull()
            || (document.isTextual() && document.asText().isEmpty())) {
          continue;
        }
        String kind = document.path("kind").asText("no resource");
        if (Stream.of(RunKind.values()).noneMatch(known -> known.toString().equals(kind))) {
          throw Problem.usage(
              origin
                  + " holds "
                  + (document.has("kind") ? "a " : "")
                  + kind
                  + ". -f takes TrtllmBuilds and SlurmJobs; use `kubectl apply` for the rest, and"
                  + " give a script without -f.");
        }
        if (!document.path("spec").isObject()
            || (document.has("metadata") && !document.path("metadata").isObject())) {
          throw Problem.usage(
              "A %s in %s needs metadata and spec, each with fields. Check the indentation."
                  .formatted(kind, origin));
        }
        manifests.add(afresh((ObjectNode) document));
      }
    } catch (IOException e) {
      throw Problem.usage(origin + " is not valid YAML: " + Printable.clip(Problem.why(e), 300));
    }
    if (manifests.isEmpty()) {
      throw Problem.usage(origin + " is empty. It must hold a TrtllmBuild or a SlurmJob.");
    }
    return manifests;
  }

  /**
   * The same work under a new name. Nothing comes along that ties it to the old run or stops it.
   */
  public static ObjectNode rerunOf(ObjectNode earlier) {
    JsonNode old = earlier.path("metadata");
    ObjectNode manifest =
        of(earlier.path("kind").asText(), earlier.withObjectProperty("spec").deepCopy());
    manifest.withObjectProperty("spec").remove(List.of("cancel", "hold"));
    ObjectNode metadata =
        manifest.withObjectProperty("metadata").put("namespace", old.path("namespace").asText());
    // Helm, Argo CD and Flux would take the copy for theirs, and prune it. A channel would take it
    // for good, as it has no tests.
    old.path("labels").properties().stream()
        .filter(label -> !Set.of(Api.CHANNEL, Api.KEEP).contains(label.getKey()))
        .filter(
            label ->
                !label
                    .getKey()
                    .matches(
                        "app\\.kubernetes\\.io/(managed-by|instance)|(.*\\.)?(helm\\.sh|argoproj\\.io|fluxcd\\.io)/.*"))
        .forEach(
            label -> metadata.withObjectProperty("labels").set(label.getKey(), label.getValue()));
    String first = old.path("annotations").path(Api.RERUN_OF).asText(old.path("name").asText());
    ObjectNode annotations = metadata.putObject("annotations").put(Api.RERUN_OF, first);
    Stream.of(Api.SCRIPT_FILE, Api.CHECKOUT)
        .filter(old.path("annotations")::has)
        .forEach(key -> annotations.set(key, old.path("annotations").get(key)));
    return namedAfter(manifest, first);
  }

  public static JsonNode value(String path, String yaml) {
    try {
      JsonNode value = new YAMLMapper().readTree(yaml);
      return value.isMissingNode() ? JsonNodeFactory.instance.textNode("") : value;
    } catch (JsonProcessingException e) {
      throw Problem.usage(
          "--set " + path + ": " + yaml + " is not valid YAML. Put text in quotes.");
    }
  }

  public static String read(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return read(in, file.toString());
    } catch (IOException e) {
      throw Problem.usage("Cannot read " + file + ": " + Problem.why(e) + ".");
    }
  }

  public static String read(InputStream in, String origin) throws IOException {
    byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
    String text = new String(bytes, UTF_8);
    if (bytes.length > MAX_FILE_BYTES
        || text.indexOf(0) >= 0
        || !Arrays.equals(bytes, text.getBytes(UTF_8))) {
      throw Problem.usage(
          origin
              + " is not UTF-8 text of at most 8 MiB. Check that it is the file that you meant.");
    }
    return text;
  }

  /** A saved resource would otherwise adopt the run that it was saved from. */
  private static ObjectNode afresh(ObjectNode manifest) {
    manifest.remove("status");
    ObjectNode metadata = manifest.withObjectProperty("metadata");
    metadata.retain("name", "generateName", "namespace", "labels", "annotations");
    if (metadata.get("annotations") instanceof ObjectNode annotations) {
      annotations.remove(List.of(Api.RUN_ID, Api.ABANDON));
    }
    return manifest;
  }

  private static ObjectNode namedAfter(ObjectNode manifest, String text) {
    String plain = text.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-");
    String stem =
        plain.substring(0, Math.min(MAX_STEM, plain.length())).replaceAll("\\A-|-\\z", "");
    manifest
        .withObjectProperty("metadata")
        .put("generateName", (stem.isEmpty() ? "job" : stem) + "-");
    return manifest;
  }
}
