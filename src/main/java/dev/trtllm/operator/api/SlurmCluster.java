package dev.trtllm.operator.api;

import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;

/** How to reach a site. */
@Group(Api.GROUP)
@Version(Api.VERSION)
@Plural("slurmclusters")
@Categories(Api.CATEGORY)
public final class SlurmCluster extends OwnResource<SlurmClusterSpec, SlurmClusterStatus> {}
