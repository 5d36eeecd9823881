package dev.trtllm.operator.run;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.schema.Fingerprint;
import dev.trtllm.operator.attempt.WorkDirLayout;
import dev.trtllm.operator.text.Sha256;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.time.Instant;

/**
 * Which run a resource stands for.
 *
 * @param id eight digits of the resource's uid, then four of its spec's fingerprint
 * @param restored whether the id came with the resource, as from a backup, so that jobs may exist
 */
public record RunIdentity(
    String namespace, RunName name, String id, boolean restored, Instant created, long generation) {
  /**
   * An id that came with a resource is kept only if the spec is the same. Else a manifest that was
   * saved, edited and applied anew would report the old run's wheel as its own.
   */
  public static RunIdentity of(Run<?> resource) {
    ObjectMeta meta = resource.getMetadata();
    String fresh = Sha256.prefix(meta.getUid(), 8);
    String id = resource.statusOrNew().runId();
    if (id == null) {
      String fingerprint = Fingerprint.of(resource.getSpec(), 4);
      String stamped = meta.getAnnotations().getOrDefault(Api.RUN_ID, "");
      id = stamped.matches("[0-9a-f]{8}" + fingerprint) ? stamped : fresh + fingerprint;
    }
    return new RunIdentity(
        meta.getNamespace(),
        resource.runName(),
        id,
        !id.startsWith(fresh),
        resource.created(),
        meta.getGeneration());
  }

  public String directory(String workDir) {
    return new WorkDirLayout(workDir).run(namespace, name.name(), id);
  }
}
