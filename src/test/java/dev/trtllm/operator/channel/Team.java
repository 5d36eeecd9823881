package dev.trtllm.operator.channel;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.JobStatusBuilder;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.RunStatusBuilder;
import dev.trtllm.operator.api.RunStatusResultBuilder;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatusBuilder;
import dev.trtllm.operator.api.SlurmJob;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.e2e.Yaml;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.RunIdentity;
import dev.trtllm.operator.text.Sha256;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A namespace of resources that a test moves through their lives, on a clock of its own. */
public final class Team {
  private static final KubernetesSerialization JSON = new KubernetesSerialization();

  public final SlurmCluster cluster;
  public Instant now;
  private final String namespace;
  private final Map<String, Run<?>> runs = new LinkedHashMap<>();
  private int made;

  public Team(String namespace, String workDir, Instant now, String clusterSpec) {
    this.namespace = namespace;
    this.now = now;
    this.cluster =
        resource(
            SlurmCluster.class,
            "default",
            "{ssh: {host: h, user: alice, secretName: s}, workDir: '" + workDir + "'}",
            clusterSpec);
  }

  public TrtllmBuild build(String name, String... spec) {
    TrtllmBuild build =
        resource(
            TrtllmBuild.class,
            name,
            Stream.concat(
                    Stream.of(
                        "{source: {git: {url: 'https://h/r.git'}}, container: {runtime: None}}"),
                    Stream.of(spec))
                .toArray(String[]::new));
    runs.put(name, build);
    return build;
  }

  /** Each edge is a name, or a name, a colon and what it waits for. */
  public SlurmJob job(String name, String... edges) {
    List<Map<String, String>> after =
        Stream.of(edges)
            .map(edge -> (edge + ":Succeeded").split(":", -1))
            .map(
                words ->
                    Map.of(
                        "kind",
                        runs.get(words[0]) instanceof SlurmJob ? "SlurmJob" : "TrtllmBuild",
                        "name",
                        words[0],
                        "when",
                        words[1]))
            .toList();
    return jobWith(name, Yaml.json(Map.of("after", after)));
  }

  public SlurmJob jobWith(String name, String spec) {
    SlurmJob job = resource(SlurmJob.class, name, "command: [test]", spec);
    runs.put(name, job);
    return job;
  }

  public Run<?> get(String name) {
    return runs.get(name);
  }

  public void label(String name, String key, String value) {
    get(name).getMetadata().getLabels().compute(key, (same, old) -> value);
  }

  public void delete(String name) {
    runs.remove(name);
  }

  /** Gives the run a live job of this step. */
  public void start(String name, String step, Map<String, String> inputs) {
    now = now.plusSeconds(1);
    Run<?> run = get(name);
    JobStatus job =
        JobStatusBuilder.builder()
            .step(step)
            .attempt(1)
            .directory(directory(name) + "/run-1")
            .cluster("slurm")
            .id("1")
            .inputs(inputs)
            .submitTime(now)
            .startTime(now)
            .build();
    run.setStatus(
        RunStatusBuilder.builder(run.statusOrNew())
            .phase(Phase.RUNNING)
            .runId(RunIdentity.of(run).id())
            .jobs(List.of(job))
            .build());
  }

  public void end(String name, Phase phase) {
    Run<?> run = get(name);
    if (run.statusOrNew().jobs().isEmpty() && (phase == Phase.SUCCEEDED || phase == Phase.FAILED)) {
      start(name, run instanceof TrtllmBuild ? "Compile" : "Run", Map.of());
    }
    now = now.plusSeconds(1);
    RunStatus.Result result =
        RunStatusResultBuilder.builder()
            .wheel(wheel(name))
            .sha256(Sha256.prefix(run.getMetadata().getUid(), 64))
            .sizeBytes(1L)
            .commit("commit-of-" + name)
            .image(run.statusOrNew().lastJob().flatMap(Input.IMAGE_FILE::find).orElse(null))
            .build();
    run.setStatus(
        RunStatusBuilder.builder(run.statusOrNew())
            .phase(phase)
            .conditions(
                List.of(new Condition(RunStatus.FINISHED, Condition.TRUE, "", null, now, 1L)))
            .result(run instanceof TrtllmBuild && phase == Phase.SUCCEEDED ? result : null)
            .build());
  }

  public String directory(String name) {
    return RunIdentity.of(get(name)).directory(cluster.getSpec().workDir());
  }

  public String wheel(String name) {
    return directory(name) + "/compile-1/dist/tensorrt_llm-1.0-py3-none-any.whl";
  }

  public List<Run<?>> runs() {
    return List.copyOf(runs.values());
  }

  public RunGraph graph() {
    return RunGraph.of(runs());
  }

  /** Stores what the reconcilers would: each build's record of its tests, and the channels. */
  public Channels reconcile(Duration delay) {
    List<TrtllmBuild> labelled =
        runs().stream()
            .filter(TrtllmBuild.class::isInstance)
            .map(TrtllmBuild.class::cast)
            .filter(build -> build.channel().isPresent())
            .toList();
    labelled.forEach(
        build ->
            build.setStatus(
                RunStatusBuilder.builder(build.statusOrNew())
                    .unpassedTests(Candidate.of(build, graph()).unpassed())
                    .build()));
    Channels channels = Channels.of(cluster.statusOrNew(), labelled, graph(), delay, now);
    cluster.setStatus(
        SlurmClusterStatusBuilder.builder(cluster.statusOrNew()).channels(channels.all()).build());
    return channels;
  }

  private <T extends HasMetadata> T resource(Class<T> type, String name, String... spec) {
    now = now.plusSeconds(1);
    Map<String, String> metadata =
        Map.of(
            "namespace",
            namespace,
            "name",
            name,
            "uid",
            namespace + ++made,
            "creationTimestamp",
            now.toString(),
            "generation",
            "1");
    return JSON.convertValue(
        Map.of(
            "apiVersion",
            Api.GROUP + "/" + Api.VERSION,
            "kind",
            type.getSimpleName(),
            "metadata",
            metadata,
            "spec",
            Yaml.merge(spec)),
        type);
  }
}
