package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.site.Sites;
import java.time.Instant;
import java.util.Map;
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

  /** The cluster's channels, each with the time since which it has had no newer good build. */
  void channelsSeen(Sites.Key key, Map<String, Instant> updateTimes);

  void clusterGone(Sites.Key key);
}
