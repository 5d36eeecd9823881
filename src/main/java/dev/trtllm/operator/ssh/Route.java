package dev.trtllm.operator.ssh;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The ways to a site: its login nodes in order of preference, perhaps behind a jump host. */
public record Route(List<Login> logins, @Nullable Login jump) {
  /** When the first of the certificates on the way expires, if there are any. */
  public Optional<Instant> credentialExpiry() {
    return Stream.concat(Stream.of(logins.get(0)), Stream.ofNullable(jump))
        .flatMap(login -> Identity.expiryOf(login.credentials()).stream())
        .min(Comparator.naturalOrder());
  }
}
