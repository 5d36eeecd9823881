package dev.trtllm.operator.api;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Names that the resources share. */
public final class Api {
  public static final String GROUP = "trtllm-operator.dev";
  public static final String VERSION = "v1alpha1";
  public static final String CATEGORY = "slurm";
  public static final String DEFAULT_CLUSTER = "default";
  public static final String FINALIZER = GROUP + "/slurm-jobs";

  /** Names a run's directory, so that a resource restored from a backup finds its jobs. */
  public static final String RUN_ID = GROUP + "/run-id";

  /** Set to "true" to give a run up without hearing from Slurm. */
  public static final String ABANDON = GROUP + "/abandon";

  /** Names the run of which {@code kubectl trtllm rerun} made this a copy. */
  public static final String RERUN_OF = GROUP + "/rerun-of";

  /** Names the file on the user's machine from which {@code kubectl trtllm} took a job's script. */
  public static final String SCRIPT_FILE = GROUP + "/script-file";

  /** Names the checkout on the user's machine that {@code kubectl trtllm run --local} sent. */
  public static final String CHECKOUT = GROUP + "/checkout";

  /** A label that offers a build to the channel of that name. */
  public static final String CHANNEL = GROUP + "/channel";

  /** A label that spares a run from retention and from its time to live. */
  public static final String KEEP = GROUP + "/keep";

  /** Each change of this annotation gives a run, or a cluster's channels, new links. */
  public static final String LINK_VERSION = GROUP + "/link-version";

  public static final List<Class<? extends HasMetadata>> KINDS =
      List.of(SlurmCluster.class, TrtllmBuild.class, SlurmJob.class);

  private Api() {}

  static <T> List<T> orEmpty(@Nullable List<T> list) {
    return list == null ? List.of() : List.copyOf(list);
  }

  static <T> Map<String, T> orEmpty(@Nullable Map<String, T> map) {
    return map == null ? Map.of() : Collections.unmodifiableMap(new TreeMap<>(map));
  }

  /** The first of two optional values. */
  static <T> @Nullable T either(@Nullable T own, @Nullable T inherited) {
    return own != null ? own : inherited;
  }

  static <T> List<T> either(List<T> own, List<T> inherited) {
    return own.isEmpty() ? inherited : own;
  }

  static <T> List<T> both(List<T> first, List<T> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
