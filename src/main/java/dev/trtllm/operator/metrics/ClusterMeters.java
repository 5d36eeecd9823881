package dev.trtllm.operator.metrics;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.site.SiteListener;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Whether one SlurmCluster answers, and the load that we put on it. */
final class ClusterMeters implements SiteListener {
  private final Series series;
  private volatile boolean up;
  private volatile boolean loginRequired;
  private volatile long expiry;

  /** Begins at the present, so that a cluster whose first round never ends shows too. */
  private volatile long watchedAt = Instant.now().getEpochSecond();

  private volatile Map<String, Instant> channelTimes = Map.of();
  private final Map<String, Gauge> channelGauges = new HashMap<>();
  private @Nullable Gauge upGauge;
  private @Nullable Gauge expiryGauge;

  ClusterMeters(Series series) {
    this.series = series;
    series.gauge(
        "trtllm.slurm.last.watch.timestamp.seconds",
        "When a round of watching the cluster's jobs was last completed",
        () -> watchedAt);
    series.gauge(
        "trtllm.slurm.login.required",
        "Whether the cluster waits for a person to log in",
        () -> loginRequired ? 1 : 0);
    for (boolean succeeded : List.of(true, false)) {
      logins(succeeded);
      COMMANDS.forEach(command -> commands(command, succeeded));
    }
  }

  /** A gauge exists only while its value is known, so that no alert fires on a guess. */
  synchronized void seen(@Nullable Boolean answers, @Nullable Instant credentialExpiry) {
    if (answers != null) {
      up = answers;
      if (upGauge == null) {
        upGauge =
            series.gauge(
                "trtllm.slurm.up",
                "Whether Slurm answered when it was last asked",
                () -> up ? 1 : 0);
      }
    }
    expiry = credentialExpiry == null ? 0 : credentialExpiry.getEpochSecond();
    if (credentialExpiry != null && expiryGauge == null) {
      expiryGauge =
          series.gauge(
              "trtllm.slurm.credential.expiry.timestamp.seconds",
              "When the SSH certificate expires",
              () -> expiry);
    } else if (credentialExpiry == null && expiryGauge != null) {
      series.remove(expiryGauge);
      expiryGauge = null;
    }
  }

  synchronized void channelsSeen(Map<String, Instant> updateTimes) {
    for (String gone : List.copyOf(channelGauges.keySet())) {
      if (!updateTimes.containsKey(gone)) {
        series.remove(requireNonNull(channelGauges.remove(gone)));
      }
    }
    channelTimes = updateTimes;
    for (String channel : updateTimes.keySet()) {
      channelGauges.computeIfAbsent(
          channel,
          name ->
              series.gauge(
                  "trtllm.channel.update.timestamp.seconds",
                  "When the channel's build finished, or since when it has had none",
                  () -> channelTimes.getOrDefault(name, Instant.now()).getEpochSecond(),
                  "channel",
                  name));
    }
  }

  @Override
  public void ran(String command, boolean succeeded) {
    commands(command, succeeded).increment();
  }

  @Override
  public void loggedIn(boolean succeeded) {
    logins(succeeded).increment();
  }

  @Override
  public void loginRequired(boolean required) {
    loginRequired = required;
  }

  @Override
  public void watched() {
    watchedAt = Instant.now().getEpochSecond();
  }

  private Counter commands(String command, boolean succeeded) {
    return series.counter(
        "trtllm.slurm.commands",
        "Slurm commands run",
        "command",
        command,
        "result",
        result(succeeded));
  }

  private Counter logins(boolean succeeded) {
    return series.counter("trtllm.slurm.logins", "SSH logins tried", "result", result(succeeded));
  }

  private static String result(boolean succeeded) {
    return succeeded ? "success" : "error";
  }
}
