package dev.trtllm.operator.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.text.Sha256;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Optional;

/**
 * A token has 128 random bits, and ends in a digest of its resource's uid and link version. So it
 * dies the moment that either changes, and needs no record besides the link in the status.
 */
public final class Tokens {
  private static final SecureRandom RANDOM = new SecureRandom();
  private static final int RANDOM_BYTES = 16;

  private Tokens() {}

  /** The run's token, if it has one that still holds. */
  public static Optional<String> of(Run<?> run) {
    return Link.in(run.statusOrNew().logUrl())
        .map(Link::token)
        .filter(token -> token.endsWith(ending(run)));
  }

  /** The same, of the seed of a cluster's channels. */
  public static Optional<String> seedOf(SlurmCluster cluster) {
    return Optional.ofNullable(cluster.statusOrNew().links())
        .map(SlurmClusterStatus.Links::seed)
        .filter(seed -> seed.endsWith(ending(cluster)));
  }

  public static String create(HasMetadata resource) {
    byte[] bytes = new byte[RANDOM_BYTES];
    RANDOM.nextBytes(bytes);
    return HexFormat.of().formatHex(bytes) + ending(resource);
  }

  /** Derived, so that a channel has the same link again after a time without builds. */
  public static String ofChannel(String seed, String channel) {
    return Sha256.prefix(channel + "/" + seed, 2 * RANDOM_BYTES);
  }

  /** Takes the same time wherever they differ. */
  public static boolean match(String token, String given) {
    return MessageDigest.isEqual(token.getBytes(UTF_8), given.getBytes(UTF_8));
  }

  private static String ending(HasMetadata resource) {
    ObjectMeta meta = resource.getMetadata();
    return Sha256.prefix(
        meta.getUid() + " " + meta.getAnnotations().getOrDefault(Api.LINK_VERSION, ""), 8);
  }
}
