package dev.trtllm.operator.site;

import dev.trtllm.operator.ssh.Route;
import dev.trtllm.operator.tracker.Limits;

/**
 * All that a site is told.
 *
 * @param markers where this site's jobs announce their start and end
 */
public record SiteSettings(Access access, String workDir, String markers, Limits limits) {
  /** The part whose change calls for a new login. */
  public record Access(Route route, String setup) {}
}
