package dev.trtllm.operator.site;

import dev.trtllm.operator.slurm.ClusterInventory;
import dev.trtllm.operator.slurm.SlurmConfig;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * How a site is doing.
 *
 * @param checked whether the present settings have been tried yet
 * @param trouble what keeps new runs from starting
 * @param watching whether live jobs are being followed, which some trouble does not prevent
 * @param config null until Slurm has answered once
 * @param secondFactor whether it takes a person to log in; null until that is known
 * @param loginEnd when the connection will be ended on purpose, if a person must then log in again
 */
public record Health(
    boolean checked,
    @Nullable SiteProblem trouble,
    boolean watching,
    @Nullable SlurmConfig config,
    ClusterInventory inventory,
    @Nullable Instant credentialExpiry,
    @Nullable Boolean secondFactor,
    @Nullable Instant loginEnd) {
  public static final Health UNCHECKED =
      new Health(false, null, false, null, ClusterInventory.UNKNOWN, null, null, null);

  public boolean isReady() {
    return checked && trouble == null && config != null;
  }
}
