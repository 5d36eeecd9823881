package dev.trtllm.operator.site;

import dev.trtllm.operator.slurm.CommandListener;

/** Hears of the load that one site causes. */
public interface SiteListener extends CommandListener {
  void loggedIn(boolean succeeded);

  /** Whether the site now waits for a person to log in. */
  void loginRequired(boolean required);

  /** A round of watching has ended with all jobs up to date, or found nothing to ask. */
  void watched();
}
