package dev.trtllm.operator.link;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.TrtllmBuild;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The path of a link.
 *
 * @param name that of the run, or of a channel's SlurmCluster
 * @param rest what follows the token, as it was written
 */
public record Link(Kind kind, String namespace, String name, String token, String rest) {
  /** What follows a run's token for its logs. */
  public static final String LOG = "log";

  /** In place of the token, this says that it is in {@link #TOKEN_HEADER}, which no proxy logs. */
  public static final String IN_HEADER = "-";

  public static final String TOKEN_HEADER = "Trtllm-Token";

  /** With {@code ?tail}, this header says where in the log the answer begins. */
  public static final String OFFSET_HEADER = "Trtllm-Offset";

  /** Marks the operator's own answers, as those of a proxy on the way can have the same status. */
  public static final String SERVER_HEADER = "Trtllm-Files";

  /** Marks a 404 that is about the link itself, and not about a log that has yet to begin. */
  public static final String UNKNOWN_HEADER = "Trtllm-Unknown-Link";

  private static final Pattern PATH =
      Pattern.compile(
          "/(builds|jobs|channels)/([a-z0-9-]{1,63})/([a-z0-9.-]{1,253})/([0-9a-f]{32,40}|-)/(.*)\\z");

  /** What a link belongs to. */
  public enum Kind {
    BUILDS,
    JOBS,
    CHANNELS
  }

  public static Link of(Run<?> run, String token, String rest) {
    return new Link(
        run instanceof TrtllmBuild ? Kind.BUILDS : Kind.JOBS,
        run.getMetadata().getNamespace(),
        run.getMetadata().getName(),
        token,
        rest);
  }

  public static Optional<Link> parse(String path) {
    return Optional.of(PATH.matcher(path)).filter(Matcher::matches).map(Link::of);
  }

  /** The link in a URL of a status, whatever address that begins with. */
  public static Optional<Link> in(@Nullable String url) {
    return Optional.ofNullable(url).map(PATH::matcher).filter(Matcher::find).map(Link::of);
  }

  private static Link of(Matcher parts) {
    return new Link(
        Kind.valueOf(parts.group(1).toUpperCase(Locale.ROOT)),
        parts.group(2),
        parts.group(3),
        parts.group(4),
        parts.group(5));
  }

  public RunName run() {
    return new RunName(kind == Kind.BUILDS ? RunKind.TRTLLM_BUILD : RunKind.SLURM_JOB, name);
  }

  public Link withToken(String other) {
    return new Link(kind, namespace, name, other, rest);
  }

  public String path() {
    return "/"
        + String.join("/", kind.name().toLowerCase(Locale.ROOT), namespace, name, token, rest);
  }

  /** Without the token, in case it is logged. */
  @Override
  public String toString() {
    return withToken(IN_HEADER).path();
  }
}
