package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.site.Sites;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Hears what the reconcilers see and do. Only the leader reconciles, so only it hears. */
public interface Listener {
  /** The run as it is now; repeated freely. */
  void runSeen(RunKey key, Run<?> run);

  /**
   * The run's status has just been stored. Each change is told once, and never again after a
   * restart.
   */
  void runChanged(Run<?> run, RunStatus before);

  void runGone(RunKey key);

  /** Whether the cluster answers; null while that is being found out. */
  void clusterSeen(Sites.Key key, @Nullable Boolean up, @Nullable Instant credentialExpiry);

  void clusterGone(Sites.Key key);
}
