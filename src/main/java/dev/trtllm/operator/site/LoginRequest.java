package dev.trtllm.operator.site;

import dev.trtllm.operator.ssh.Prompter;
import org.jspecify.annotations.Nullable;

/** A person who is there to answer a site's prompts. */
public interface LoginRequest extends Prompter {
  /** Called once. After a success, the site's health already shows what the login led to. */
  void finished(@Nullable SiteProblem failure);
}
