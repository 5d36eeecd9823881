package dev.trtllm.operator.ssh;

import static java.util.Objects.requireNonNull;

import java.util.List;

/** Tries a site's login nodes in turn. The operator and the plugin both log in this way. */
public final class Failover {
  /** Logs in to one node. */
  public interface Opener<N, C, E extends Exception> {
    C open(N node) throws LoginException, E;
  }

  private Failover() {}

  /**
   * If no node lets us in, this throws the first failure that needs a person, or else the first.
   */
  public static <N, C, E extends Exception> C open(List<N> nodes, Opener<N, C, E> opener)
      throws LoginException, E {
    LoginException worst = null;
    for (N node : nodes) {
      try {
        return opener.open(node);
      } catch (LoginException e) {
        if (!e.kind().isOfOneNode()) {
          // The other nodes share the account, and would only add failures to the site's log.
          throw e;
        }
        if (worst == null || (e.kind().needsPerson() && !worst.kind().needsPerson())) {
          worst = e;
        }
      }
    }
    throw requireNonNull(worst);
  }
}
