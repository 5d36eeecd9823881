package dev.trtllm.operator.simulation;

import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.RunSpec;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmJobSpec;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.controller.RunKey;
import dev.trtllm.operator.e2e.Yaml;
import dev.trtllm.operator.run.RunIdentity;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A run in the API server: what the user has asked for, and the status last stored. */
final class ModelRun {
  static final String SECRET = "token";
  static final String SECRET_VALUE = "hush-hush";
  static final int TASKS = 3;

  private static final KubernetesSerialization JSON = new KubernetesSerialization();
  private static final Map<List<Object>, RunSpec> PARSED = new ConcurrentHashMap<>();

  enum Shape {
    /** All such builds share one checkout, and so one lock. */
    IN_PLACE("source: {path: /src/shared}"),
    IN_OWN_PLACE("source: {path: /src/NAME}"),
    FETCHED("source: {git: {url: 'https://git.example/llm.git'}}"),
    JOB("command: [work]"),
    ARRAY("{command: [work], array: {indices: 0-2}}");

    private final String yaml;

    Shape(String yaml) {
      this.yaml = yaml;
    }
  }

  final String name;
  final Shape shape;

  /** A hold by the spec cannot be told from a person's, so each run gets only one of the two. */
  boolean usesHold;

  /** All use the same image, which one of them must import. */
  boolean usesImage;

  boolean usesSecret;
  ModelRun parent;
  String when;

  boolean hold;
  boolean cancel;
  boolean restored;
  boolean deleting;
  boolean abandoned;
  boolean gone;
  boolean hasFinalizer = true;

  /**
   * It was deleted while its secrets file could not be removed, which a deletion does not await.
   */
  boolean leftSecretsItCouldNotRemove;

  RunStatus status = RunStatus.NEW;

  ModelRun(String name, Shape shape) {
    this.name = name;
    this.shape = shape;
  }

  static ModelRun random(World world, List<ModelRun> earlier) {
    Shape shape =
        world.pick(
            List.of(
                Shape.IN_PLACE,
                Shape.IN_PLACE,
                Shape.FETCHED,
                Shape.FETCHED,
                Shape.JOB,
                Shape.ARRAY,
                Shape.ARRAY));
    ModelRun run = new ModelRun("run" + earlier.size(), shape);
    run.usesHold = world.chance(0.3);
    run.usesImage = world.chance(0.35);
    run.usesSecret = world.chance(0.3);
    if (!earlier.isEmpty() && world.chance(0.3)) {
      run.parent = world.pick(earlier);
      run.when = world.pick(List.of("Succeeded", "Failed", "Finished", "Started"));
    }
    return run;
  }

  boolean isBuild() {
    return shape != Shape.JOB && shape != Shape.ARRAY;
  }

  RunSpec spec() {
    String after =
        parent == null
            ? ""
            : (parent.isBuild() ? "TrtllmBuild" : "SlurmJob")
                + ", name: "
                + parent.name
                + ", when: "
                + when;
    return PARSED.computeIfAbsent(
        List.of(name, shape, usesImage, usesSecret, after, hold, cancel), key -> parse(after));
  }

  private RunSpec parse(String after) {
    Map<String, Object> spec =
        Yaml.merge(
            shape.yaml.replace("NAME", name),
            "{retryLimit: 2, hold: %s, cancel: %s}".formatted(hold, cancel),
            usesImage
                ? "container: {image: 'registry.example/devel:1'}"
                : "container: {runtime: None}",
            usesSecret
                ? "env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: %s, key: value}}}]"
                    .formatted(SECRET)
                : "{}",
            after.isEmpty() ? "{}" : "after: [{kind: " + after + "}]");
    return isBuild()
        ? JSON.convertValue(spec, TrtllmBuildSpec.class)
        : JSON.convertValue(spec, SlurmJobSpec.class);
  }

  RunKey key() {
    return new RunKey(
        "team", new RunName(isBuild() ? RunKind.TRTLLM_BUILD : RunKind.SLURM_JOB, name));
  }

  RunIdentity identity() {
    return new RunIdentity("team", key().name(), "0123456789ab", restored, Instant.EPOCH, 1);
  }

  boolean owns(ModelJob job) {
    return owns(job.script);
  }

  boolean owns(String path) {
    return path.contains("/" + name + "-");
  }
}
