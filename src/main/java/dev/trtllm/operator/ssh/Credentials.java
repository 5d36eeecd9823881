package dev.trtllm.operator.ssh;

import org.jspecify.annotations.Nullable;

/**
 * The text of a key and what goes with it.
 *
 * @param origin where it came from, for messages, such as {@code Secret slurm-ssh}
 */
public record Credentials(
    String origin,
    String privateKey,
    @Nullable String certificate,
    @Nullable String passphrase,
    String knownHosts) {
  @Override
  public String toString() {
    return origin;
  }

  /** Without one, a person gives a password. */
  public boolean hasKey() {
    return !privateKey.isEmpty();
  }

  public Credentials withKnownHosts(String text) {
    return new Credentials(origin, privateKey, certificate, passphrase, text);
  }
}
