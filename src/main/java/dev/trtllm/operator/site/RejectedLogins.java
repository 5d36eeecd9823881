package dev.trtllm.operator.site;

import dev.trtllm.operator.ssh.Login;
import dev.trtllm.operator.ssh.LoginException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The rejected logins of all sites. Bans go by our address, so one SlurmCluster with a bad key
 * could lock every other out. fail2ban's default is five failures in ten minutes.
 */
final class RejectedLogins {
  private static final Duration WINDOW = Duration.ofMinutes(11);
  private static final int MOST = 4;

  /** The same key is unlikely to fare better sooner. */
  private static final Duration SAME_KEY = Duration.ofMinutes(15);

  private final List<Rejection> recent = new ArrayList<>();
  private final Map<String, Object> gates = new ConcurrentHashMap<>();

  private record Rejection(Login login, Instant time, LoginException why) {}

  /** Held while an unproven key is tried, so that many sites cannot pass the count together. */
  Object gate(Login login) {
    return gates.computeIfAbsent(login.address(), host -> new Object());
  }

  synchronized void add(Login login, LoginException why, Instant now) {
    recent.add(new Rejection(login, now, why));
  }

  /** The rejection that this very login met lately, which stands in for trying it again. */
  synchronized Optional<LoginException> standing(Login login, Instant now) {
    recent.removeIf(rejection -> !rejection.time().plus(SAME_KEY).isAfter(now));
    return recent.stream()
        .filter(rejection -> rejection.login().equals(login))
        .map(Rejection::why)
        // A wrong code says nothing about the key.
        .filter(why -> why.kind() != LoginException.Kind.SECOND_FACTOR_REQUIRED)
        .findFirst();
  }

  /** When another rejection by this host would no longer risk a ban; empty if it would not now. */
  synchronized Optional<Instant> pausedUntil(Login login, Instant now) {
    List<Instant> expiries =
        recent.stream()
            .filter(rejection -> rejection.login().address().equals(login.address()))
            .map(rejection -> rejection.time().plus(WINDOW))
            .filter(now::isBefore)
            .toList();
    return expiries.size() < MOST
        ? Optional.empty()
        : Optional.of(expiries.get(expiries.size() - MOST));
  }
}
