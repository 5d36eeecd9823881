package dev.trtllm.operator.api;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;

/** How to reach a site. */
@Group(Api.GROUP)
@Version(Api.VERSION)
@Plural("slurmclusters")
@ShortNames(SlurmCluster.SHORT_NAME)
@Categories(Api.CATEGORY)
public final class SlurmCluster extends OwnResource<SlurmClusterSpec, SlurmClusterStatus> {
  /** For kubectl. Other operators have a SlurmCluster too, so that name may mean theirs. */
  public static final String SHORT_NAME = "trtllmcluster";

  /** Set to a new id, it asks the operator for a login with a person. */
  public static final String LOGIN_REQUEST = Api.GROUP + "/login";

  /** Holds what {@code kubectl trtllm prune} asks the operator to remove. */
  public static final String PRUNE_REQUEST = Api.GROUP + "/prune";

  public SlurmClusterStatus statusOrNew() {
    return requireNonNullElse(getStatus(), SlurmClusterStatus.NEW);
  }

  public boolean servesFiles() {
    return Boolean.TRUE.equals(getSpec().serveFiles());
  }
}
