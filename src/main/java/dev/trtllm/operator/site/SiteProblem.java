package dev.trtllm.operator.site;

import dev.trtllm.operator.ssh.LoginException;

/**
 * Why a site cannot be used, and what to do. Some trouble passes by itself; some needs a person.
 */
public record SiteProblem(String reason, String message, boolean needsPerson) {
  static SiteProblem loginRequired(String why) {
    return new SiteProblem(LoginException.Kind.SECOND_FACTOR_REQUIRED.reason(), why, true);
  }

  /** Whether the cure is for a person to answer the site's prompts. */
  public boolean needsLogin() {
    return reason.equals(LoginException.Kind.SECOND_FACTOR_REQUIRED.reason());
  }
}
