package dev.trtllm.operator.site;

import dev.trtllm.operator.ssh.Route;
import dev.trtllm.operator.tracker.Limits;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * All that a site is told.
 *
 * @param markers where this site's jobs announce their start and end
 * @param maxLoginDuration how long a connection may be kept, if not for ever
 */
public record SiteSettings(
    Access access,
    String workDir,
    String markers,
    Limits limits,
    @Nullable Duration maxLoginDuration) {
  /** The part whose change calls for a new login. */
  public record Access(Route route, String setup) {}
}
